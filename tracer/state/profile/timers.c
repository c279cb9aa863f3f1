/* The timers themselves, and their watchers. */
#include "tracer/state/profile/timers.h"

#include "tracer/state/notice.h"
#include "tracer/state/text.h"

#include <string.h>

enum {
    MOST_TIMERS = 1024,
    MOST_WATCHERS = 256,
};

struct wh_slab wh_timers = WH_SLAB(struct wh_live_timer, MOST_TIMERS);
static struct wh_slab watchers = WH_SLAB(struct wh_watcher, MOST_WATCHERS);
static uint16_t numbers[2 * MOST_TIMERS];

bool wh_timers_start(void)
{
    return wh_slab_reserve(&wh_timers) && wh_slab_reserve(&watchers);
}

struct wh_live_timer *wh_timer_get(const char *name, bool span, const void *identity)
{
    char fitted[WH_TIMER_NAME_SIZE];
    wh_text_copy(fitted, sizeof fitted, name);
    uint64_t slot = (uintptr_t)identity;
    for (const char *at = fitted; *at; at++)
        slot = wh_mix(slot, (uint8_t)*at);

    WH_GUARD(numbers);
    for (; numbers[slot % WH_LENGTH(numbers)]; slot++) {
        struct wh_live_timer *timer =
            wh_slab_record(&wh_timers, numbers[slot % WH_LENGTH(numbers)]);
        if (timer->identity == identity && timer->definition.span == span &&
            strcmp(timer->name, fitted) == 0)
            return timer;
    }
    struct wh_live_timer *timer = wh_slab_take(&wh_timers);
    if (!timer) {
        wh_notice(WH_LIMIT_TIMERS);
        return NULL;
    }
    memcpy(timer->name, fitted, strlen(fitted) + 1);
    timer->identity = identity;
    timer->definition.name = timer->name;
    timer->definition.span = span;
    WH_STORE(timer->definition.timer, wh_slab_number(&wh_timers, timer));
    numbers[slot % WH_LENGTH(numbers)] = (uint16_t)timer->definition.timer;
    return timer;
}

struct wh_watcher *wh_watcher_add(struct wh_live_timer *timer)
{
    struct wh_watcher *watcher = wh_slab_take(&watchers);
    if (!watcher) {
        wh_notice(WH_LIMIT_TIMERS);
        return NULL;
    }
    memset(watcher, 0, sizeof *watcher);
    watcher->timer = timer;
    WH_GUARD(timer);
    cds_hlist_add_head(&watcher->link, &timer->watchers);
    return watcher;
}

void wh_watcher_stop(struct wh_watcher *watcher)
{
    WH_GUARD(watcher->timer);
    if (watcher->link.prev)
        cds_hlist_del(&watcher->link);
    watcher->link.prev = NULL;
}

void wh_watcher_free(struct wh_watcher *watcher)
{
    wh_slab_give(&watchers, watcher);
}
