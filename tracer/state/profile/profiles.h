/* Gives threads their profiles, and takes them back. */
#pragma once

#include "tracer/state/profile/profile.h"

/* The thread's own, or the trial's. */
extern __thread struct wh_live_profile *wh_own_profile;

bool wh_profiles_start(void);
struct wh_live_profile *wh_profile_create(void);

/* NULL in a thread that is not traced. */
static inline struct wh_live_profile *wh_profile(void)
{
    if (WH_UNLIKELY(!wh_self || wh_busy))
        return NULL;
    return WH_LIKELY(wh_own_profile) ? wh_own_profile : wh_profile_create();
}

void wh_profile_free(struct wh_live_thread *thread);
/* A forked child starts afresh, since its thread's clocks do. */
void wh_profile_after_fork(struct wh_live_thread *self);
