#include "tracer/state/requests/names.h"

#include "tracer/state/notice.h"
#include "tracer/state/requests/paths.h"
#include "tracer/state/text.h"

#include <string.h>

enum {
    MOST_NAMES = 512,
    /* Anyone can ask for any path, and that must leave room for the routes. */
    MOST_PATHS = 192,
    MOST_UNDER_ROOT = 64,
    MOST_UNDER_A_SEGMENT = 16,
};

struct wh_slab wh_request_names = WH_SLAB(struct wh_live_name, MOST_NAMES + WH_COUNT_OF(source));
struct wh_other_outcomes *wh_other_outcomes;

static uint16_t numbers[4 * MOST_NAMES];
static uint32_t path_count;

bool wh_names_start(void)
{
    wh_other_outcomes = wh_reserve(sizeof *wh_other_outcomes);
    return wh_other_outcomes && wh_slab_reserve(&wh_request_names);
}

/* Adds it only if `may_add`. */
static struct wh_live_name *find(enum wh_source source, const char *text, bool may_add)
{
    char fitted[WH_REQUEST_NAME_SIZE + sizeof(uint64_t)] = "";
    wh_text_copy(fitted, WH_REQUEST_NAME_SIZE, text);
    uint64_t key = wh_mix(1, source), word;
    for (const char *at = fitted; *at; at += sizeof word)
        key = wh_mix(key, *(uint64_t *)memcpy(&word, at, sizeof word));
    size_t slot = key % WH_LENGTH(numbers);
    for (; numbers[slot]; slot = (slot + 1) % WH_LENGTH(numbers)) {
        struct wh_live_name *name = wh_slab_record(&wh_request_names, numbers[slot]);
        if (name->key == key)
            return name;
    }
    struct wh_live_name *name = may_add ? wh_slab_take(&wh_request_names) : NULL;
    if (name) {
        name->key = key;
        name->source = source;
        memcpy(name->text, fitted, sizeof name->text);
        numbers[slot] = (uint16_t)wh_slab_number(&wh_request_names, name);
    }
    return name;
}

static struct wh_live_name *others(enum wh_source source)
{
    wh_notice(WH_LIMIT_REQUEST_NAMES);
    return find(source, "(others)", true);
}

struct wh_live_name *wh_name_of(enum wh_source source, const char *text)
{
    return find(source, text, wh_request_names.used < MOST_NAMES) ?: others(source);
}

/* Returns where the rest goes. */
static char *begin_with(char *text, const char *method)
{
    return stpcpy(stpcpy(text, method), " ");
}

struct wh_live_name *wh_name_of_route(const char *method, const char *route)
{
    char text[2 * WH_PATH_SIZE];
    wh_text_copy(begin_with(text, method), WH_PATH_SIZE, route);
    struct wh_live_name *name = wh_name_of(WH_FROM_APPLICATION, text);
    name->is_route = true;
    return name;
}

static unsigned count_under(const char *text, size_t length)
{
    unsigned count = 0;
    WH_SLAB_EACH (struct wh_live_name, name, wh_request_names)
        count += !name->is_route && strncmp(name->text, text, length) == 0;
    return count;
}

/* A new word where many have been is a value. */
static void fold_crowded(char *text)
{
    unsigned most = MOST_UNDER_ROOT;
    for (char *slash = strchr(text, '/'); slash; slash = strchr(slash + 1, '/')) {
        char *word = slash + 1, *end = word + strcspn(word, "/");
        if (end > word && count_under(text, (size_t)(word - text)) >= most &&
            !count_under(text, (size_t)(end + 1 - text))) {
            *word = '*';
            memmove(word + 1, end, strlen(end) + 1);
        }
        most = MOST_UNDER_A_SEGMENT;
    }
}

/* Leaves in `text` the name that it has, or would have. */
static struct wh_live_name *find_path(char text[2 * WH_PATH_SIZE], const char *method,
                                      const char *path)
{
    wh_path_fold(begin_with(text, method), path, strlen(path));
    struct wh_live_name *name = find(WH_FROM_APPLICATION, text, false);
    if (name)
        return name;
    fold_crowded(text);
    return find(WH_FROM_APPLICATION, text, false);
}

static bool has_room_for_path(void)
{
    return path_count < MOST_PATHS && wh_request_names.used < MOST_NAMES;
}

bool wh_path_is_new_name(const char *method, const char *path)
{
    char text[2 * WH_PATH_SIZE];
    return has_room_for_path() && !find_path(text, method, path);
}

struct wh_live_name *wh_name_of_path(const char *method, const char *path)
{
    char text[2 * WH_PATH_SIZE];
    struct wh_live_name *name = find_path(text, method, path);
    if (!name && has_room_for_path()) {
        name = find(WH_FROM_APPLICATION, text, true);
        path_count++;
    }
    return name ?: others(WH_FROM_APPLICATION);
}

void wh_name_so_far(char text[WH_REQUEST_NAME_SIZE], const char *method, const char *path)
{
    char folded[2 * WH_PATH_SIZE], *rest = begin_with(folded, method);
    size_t lead = (size_t)(rest - folded);
    wh_path_fold(rest, path, strlen(path));
    const struct wh_live_name *known = find(WH_FROM_APPLICATION, folded, false);
    WH_SLAB_EACH (struct wh_live_name, name, wh_request_names)
        if (!known && name->is_route && strncmp(name->text, folded, lead) == 0 &&
            wh_route_fit(name->text + lead, path) == 0)
            known = name;
    char *second = *rest ? strchr(rest + 1, '/') : NULL;
    if (second && second[1])
        memcpy(second, "/...", sizeof "/...");
    wh_text_copy(text, WH_REQUEST_NAME_SIZE, known ? known->text : folded);
}

static void offer_other(const struct wh_ended_request *outcome)
{
    uint64_t place = wh_other_outcomes->offered++;
    if (place >= WH_OTHER_OUTCOMES)
        place = wh_mix(wh_mix(1, place), outcome->event.request) % (place + 1);
    if (place < WH_OTHER_OUTCOMES)
        wh_other_outcomes->list[place] = *outcome;
}

void wh_name_count(struct wh_live_name *name, const struct wh_ended_request *outcome)
{
    uint64_t duration = outcome->event.duration_ns, earlier = name->count++;
    name->shortest_ns = earlier ? wh_min(name->shortest_ns, duration) : duration;
    name->longest_ns = wh_max(name->longest_ns, duration);
    name->time_ns += duration;
    name->counts[wh_fine_bucket_of(duration)]++;
    if (earlier < WH_SLOWEST_A_NAME) {
        name->slowest[earlier] = *outcome;
        return;
    }
    struct wh_ended_request *least = name->slowest;
    for (struct wh_ended_request *each = least; each < name->slowest + WH_SLOWEST_A_NAME; each++)
        least = each->event.duration_ns < least->event.duration_ns ? each : least;
    bool is_slower = duration > least->event.duration_ns;
    offer_other(is_slower ? least : outcome);
    if (is_slower)
        *least = *outcome;
}

void wh_name_clear(struct wh_live_name *name)
{
    if (!name->count)
        return;
    uint32_t first = wh_fine_bucket_of(name->shortest_ns);
    memset(name->counts + first, 0,
           (wh_fine_bucket_of(name->longest_ns) - first + 1) * sizeof *name->counts);
    name->count = name->time_ns = name->longest_ns = 0;
}
