#include "tracer/state/profile/profiles.h"

#include "tracer/state/notice.h"
#include "tracer/state/profile/calls.h"
#include "tracer/state/profile/timers.h"

#include <string.h>
#include <sys/mman.h>

__thread struct wh_live_profile *wh_own_profile;

/* One for each thread record. They stay mapped, so a stale pointer is safe to follow. */
static struct wh_live_profile **mappings;

bool wh_profiles_start(void)
{
    mappings = wh_reserve(wh_threads.capacity * sizeof(void *));
    return mappings && wh_calls_start() && wh_timers_start();
}

WH_COLD struct wh_live_profile *wh_profile_create(void)
{
    WH_KEEP_ERRNO;
    struct wh_live_profile **mapping = &mappings[wh_slab_number(&wh_threads, wh_self) - 1];
    if (!*mapping)
        *mapping = wh_reserve(sizeof **mapping);
    if (!*mapping) {
        wh_notice(WH_LIMIT_CALLS);
        return NULL;
    }
    (*mapping)->thread = wh_self;
    WH_STORE(wh_self->profile, *mapping);
    return wh_own_profile = *mapping;
}

void wh_profile_free(struct wh_live_thread *thread)
{
    struct wh_live_profile *profile = WH_SWAP(thread->profile, NULL);
    if (!profile)
        return;
    wh_calls_free(profile);
    /* This fails for locked memory. */
    if (madvise(profile, sizeof *profile, MADV_DONTNEED) != 0)
        memset(profile, 0, sizeof *profile);
}

void wh_profile_after_fork(struct wh_live_thread *self)
{
    wh_own_profile = NULL;
    wh_profile_free(self);
    wh_timers_after_fork();
}
