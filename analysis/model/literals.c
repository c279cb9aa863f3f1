#include "analysis/model/literals.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

enum {
    MOST_NESTING = 400, /* CPython allows 150 f-strings, each of which counts twice here */
    LONGEST_RAW_DELIMITER = 16,
};

/* Appends the newlines of a text, and `mark` for each line that has something else. */
static void put_in_place_of(GString *out, const char *from, const char *to, const char *mark)
{
    for (const char *at = from; at < to; at++) {
        if (*at == '\n')
            g_string_append_c(out, '\n');
        else if (at == from || at[-1] == '\n')
            g_string_append(out, mark);
    }
}

static void put_literal(GString *out, const char *from, const char *to, size_t quotes)
{
    g_string_append_len(out, from, (gssize)quotes);
    put_in_place_of(out, from + quotes, to - quotes, "…");
    g_string_append_len(out, to - quotes, (gssize)quotes);
}

static bool is_in_word(char character)
{
    return g_ascii_isalnum(character) || character == '_' || (character & 0x80);
}

static bool is_quote(char character)
{
    return character == '"' || character == '\'';
}

/* Python. Each skip_ function returns the end of the thing, or NULL if it has none. */

static size_t count_quotes(const char *at)
{
    return at[1] == at[0] && at[2] == at[0] ? 3 : 1;
}

/* Whether the whole word before a quote makes it an f-string or a t-string. */
static bool has_fields(const char *source, const char *quote)
{
    char prefix[4] = {0};
    for (size_t i = 0; i < 3 && quote > source && is_in_word(quote[-1]); i++)
        prefix[i] = g_ascii_tolower(*--quote);
    return g_strv_contains((const char *[]){"f", "fr", "rf", "t", "tr", "rt", NULL}, prefix);
}

// NOLINTBEGIN(misc-no-recursion): no deeper than MOST_NESTING
static const char *skip_string(const char *source, const char *at, int nesting);
static const char *skip_field(const char *source, const char *at, int nesting);

/* After a field's colon, quotes and # are text. */
static const char *skip_format(const char *source, const char *at, int nesting)
{
    while (at && *at && *at != '}')
        at = *at == '{' ? skip_field(source, at + 1, nesting + 1) : at + 1;
    return at && *at ? at + 1 : NULL;
}

static const char *skip_field(const char *source, const char *at, int nesting)
{
    for (int brackets = 0; at && *at && nesting < MOST_NESTING;) {
        if (is_quote(*at)) {
            at = skip_string(source, at, nesting + 1);
        } else if (*at == '#') {
            at = strchr(at, '\n');
        } else if (!brackets && (*at == '}' || *at == ':')) {
            return skip_format(source, at, nesting);
        } else {
            brackets += (strchr("([{", *at) != NULL) - (strchr(")]}", *at) != NULL);
            at++;
        }
    }
    return NULL;
}

static const char *skip_string(const char *source, const char *at, int nesting)
{
    const char *opening = at;
    size_t quotes = count_quotes(at);
    bool fields = has_fields(source, at);
    for (at += quotes; at && *at && (*at != '\n' || quotes == 3);) {
        if (strncmp(at, opening, quotes) == 0)
            return at + quotes;
        if (fields && at[0] == '{')
            at = at[1] == '{' ? at + 2 : skip_field(source, at + 1, nesting + 1);
        else /* Even in a raw string a backslash keeps a quote from ending it, but never a brace. */
            at += at[0] == '\\' && at[1] && at[1] != '{' ? 2 : 1;
    }
    return NULL;
}
// NOLINTEND(misc-no-recursion)

char *wh_blank_python(const char *source)
{
    g_autoptr(GString) out = g_string_new(NULL);
    for (const char *at = source; *at;) {
        if (*at == '#') {
            at = strchrnul(at, '\n');
        } else if (is_quote(*at)) {
            const char *end = skip_string(source, at, 0);
            if (!end)
                return NULL;
            put_literal(out, at, end, count_quotes(at));
            at = end;
        } else if (strchr("$?`", *at)) {
            return NULL;
        } else {
            g_string_append_c(out, *at++);
        }
    }
    return g_string_free(g_steal_pointer(&out), false);
}

/* C, in which a backslash joins two lines before anything else is read. */

static const char *next_in_c(const char *at)
{
    for (at += *at != '\0'; at[0] == '\\' && at[1] == '\n';)
        at += 2;
    return at;
}

static const char *skip_c_comment(const char *at)
{
    at = next_in_c(at);
    bool is_block = *at == '*';
    for (at = next_in_c(at); *at; at = next_in_c(at)) {
        if (is_block && *at == '*' && *next_in_c(at) == '/')
            return next_in_c(at) + 1;
        if (!is_block && *at == '\n')
            break;
    }
    return at;
}

/* Returns the closing quote; or the line's end, as after the apostrophe of an #error. */
static const char *find_c_quote(const char *at)
{
    char quote = *at;
    for (at = next_in_c(at); *at && *at != quote && *at != '\n';)
        at = next_in_c(*at == '\\' ? next_in_c(at) : at);
    return at;
}

/* R"delimiter(...)delimiter" */
static const char *find_raw_quote(const char *at)
{
    size_t length = strcspn(at + 1, "()\\ \n");
    if (length > LONGEST_RAW_DELIMITER || at[1 + length] != '(')
        return find_c_quote(at);
    g_autofree char *closing = g_strdup_printf(")%.*s\"", (int)length, at + 1);
    const char *found = strstr(at + 1 + length, closing);
    return found ? found + 1 + length : strchr(at, '\0');
}

/* A number may have apostrophes between its digits. */
static const char *skip_c_word(const char *at)
{
    bool is_number = g_ascii_isdigit(*at);
    while (is_in_word(*at) || (is_number && (*at == '.' || (*at == '\'' && is_in_word(at[1])))))
        at++;
    return at;
}

static bool is_raw_prefix(const char *word, const char *end)
{
    g_autofree char *prefix = g_strndup(word, (gsize)(end - word));
    return g_strv_contains((const char *[]){"R", "LR", "uR", "UR", "u8R", NULL}, prefix);
}

char *wh_blank_c(const char *source)
{
    GString *out = g_string_new(NULL);
    for (const char *at = source, *end; *at; at = end) {
        const char *word = at;
        at = skip_c_word(word);
        g_string_append_len(out, word, at - word);
        if (*at == '/' && (*next_in_c(at) == '/' || *next_in_c(at) == '*')) {
            end = skip_c_comment(at);
            put_in_place_of(out, at, end, " ");
        } else if (is_quote(*at)) {
            end = *at == '"' && is_raw_prefix(word, at) ? find_raw_quote(at) : find_c_quote(at);
            bool is_closed = *end == *at;
            end += is_closed;
            if (is_closed)
                put_literal(out, at, end, 1);
            else
                put_in_place_of(out, at, end, "…");
        } else {
            end = at + (*at != '\0');
            g_string_append_len(out, at, end - at);
        }
    }
    return g_string_free(out, false);
}
