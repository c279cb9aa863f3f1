#include "tracer/state/requests/paths.h"

#include "tracer/state/text.h"

#include <string.h>

enum {
    LONGEST_WORD = 15,
    LONGEST_SEGMENT = 32,
    MOST_CONSONANTS = 5,
    MOST_STEPS = 4096, /* of one fitting, which backtracks over a path that anyone can choose */
};

static bool is_between(char letter, char first, char last)
{
    return letter >= first && letter <= last;
}

/* As "v2" and "v1.1" are. */
static bool is_version(const char *segment, size_t length)
{
    return length >= 2 && length <= 4 && *segment == 'v' &&
           strspn(segment + 1, "0123456789.") >= length - 1;
}

/* Words that can be pronounced, joined by marks or in camel case. */
static bool is_plain(const char *segment, size_t length)
{
    unsigned letters = 0, consonants = 0;
    bool was_capital = false;
    for (size_t i = 0; i < length; i++) {
        char letter = segment[i];
        bool is_capital = is_between(letter, 'A', 'Z'), is_mark = strchr("-_.", letter);
        if ((is_capital && (was_capital || letters == 2)) ||
            !(is_capital || is_mark || is_between(letter, 'a', 'z')))
            return false;
        letters = is_mark ? 0 : is_capital ? 1 : letters + 1;
        consonants = is_mark || is_capital || strchr("aeiouy", letter) ? 0 : consonants + 1;
        if (letters > LONGEST_WORD || consonants > MOST_CONSONANTS)
            return false;
        was_capital = is_capital;
    }
    return length <= LONGEST_SEGMENT;
}

static bool announces_secret(const char *segment, size_t length)
{
    static const char *const words[] = {"token", "key",    "secret", "passw",   "session",
                                        "reset", "invite", "verify", "confirm", "hook"};
    char lower[WH_PATH_SIZE];
    for (size_t i = 0; i < length; i++)
        lower[i] = (char)(is_between(segment[i], 'A', 'Z') ? segment[i] - 'A' + 'a' : segment[i]);
    for (size_t i = 0; i < WH_LENGTH(words); i++)
        if (memmem(lower, length, words[i], strlen(words[i])))
            return true;
    return false;
}

void wh_path_fold(char *folded, const char *path, size_t length)
{
    const char *end = path + wh_min(length, WH_PATH_SIZE - 1);
    for (bool is_secret = false; path < end;) {
        size_t size = wh_min(strcspn(path, "/"), (size_t)(end - path));
        if (!size) {
            *folded++ = *path++;
            continue;
        }
        if (!is_secret && (is_plain(path, size) || is_version(path, size)))
            folded = mempcpy(folded, path, size);
        else
            *folded++ = '*';
        is_secret |= announces_secret(path, size);
        path += size;
    }
    *folded = '\0';
}

/* Past the placeholder that begins here, or NULL. */
static const char *skip_placeholder(const char *at, bool starts_segment)
{
    static const char opening[] = "<{(", closing[] = ">})";
    if (starts_segment && *at == ':')
        return at + strcspn(at, "/");
    const char *bracket = *at ? strchr(opening, *at) : NULL;
    for (int depth = 0; bracket && *at; at++) {
        depth += (*at == *bracket) - (*at == closing[bracket - opening]);
        if (!depth)
            return at + 1;
    }
    return NULL;
}

bool wh_route_varies(const char *route)
{
    for (const char *at = route; *at; at++)
        if (skip_placeholder(at, at > route && at[-1] == '/'))
            return true;
    return false;
}

static bool spans_segments(const char *placeholder, size_t size)
{
    return memmem(placeholder, size, "path", 4) || memmem(placeholder, size, ".*", 2) ||
           memmem(placeholder, size, ".+", 2);
}

/* Those of a regular expression. */
static bool is_anchor(const char *at)
{
    return *at == '^' || *at == '$' || (at[0] == '\\' && at[1] == 'Z');
}

// NOLINTNEXTLINE(misc-no-recursion): each level takes a placeholder of the route
static bool fits(const char *route, const char *path, bool starts_segment, int *steps)
{
    for (; *route && --*steps > 0; starts_segment = route[-1] == '/') {
        const char *rest = skip_placeholder(route, starts_segment);
        if (rest) {
            size_t most = strcspn(path, spans_segments(route, (size_t)(rest - route)) ? "" : "/");
            while (most && --*steps > 0 && !fits(rest, path + most, false, steps))
                most--;
            return most && *steps > 0;
        }
        if (is_anchor(route)) {
            route += *route == '\\' ? 2 : 1;
            continue;
        }
        route += *route == '\\' && route[1];
        if (route[1] == '?') {
            path += *path == *route;
            route += 2;
        } else if (*route++ != *path++) {
            return false;
        }
    }
    return !*route && !*path;
}

int wh_route_fit(const char *route, const char *path)
{
    int steps = MOST_STEPS;
    route += strspn(route, "^/");
    /* A copy of a path that has brackets would pass for its route. */
    if (wh_route_varies(route) && strstr(path, route))
        return -1;
    for (const char *at = path; at && *at == '/'; at = *route ? strchr(at + 1, '/') : NULL)
        if (fits(route, at + 1, true, &steps))
            return (int)(at - path);
    return -1;
}

void wh_route_join(char *joined, const char *route, const char *path, size_t start)
{
    char tidy[WH_PATH_SIZE] = "/";
    size_t length = 1;
    for (route += strspn(route, "^/"); *route && length < sizeof tidy - 1;) {
        const char *rest = skip_placeholder(route, false), *end = rest ?: route + 1;
        if (is_anchor(route)) {
            route += *route == '\\' ? 2 : 1;
            continue;
        }
        /* "(?P<id>\d+)" gives "<id>". */
        const char *name_end = rest && strncmp(route, "(?P<", 4) == 0 ? strchr(route, '>') : NULL;
        if (name_end && name_end < rest) {
            route += 3;
            end = name_end + 1;
        }
        size_t size = *route == '\\' ? 0 : wh_min((size_t)(end - route), sizeof tidy - 1 - length);
        memcpy(tidy + length, route, size);
        length += size;
        route = rest ?: end;
    }
    tidy[length] = '\0';
    wh_path_fold(joined, path, start);
    size_t used = strlen(joined);
    wh_text_copy(joined + used, WH_PATH_SIZE - used, tidy);
}
