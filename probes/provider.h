/* The provider module, which the tracer loads only into processes that run Python. */
#pragma once

#include "probes/events.h"

#include <signal.h>

#define WH_PROVIDER_FILE "libwhoheld-probes.so"
#define WH_PROVIDER_SYMBOL "whoheld_provider"

struct wh_provider {
    /* Returns how many running sessions took the event. `run` is for sessions to filter on. */
    unsigned (*emit_keyframe)(const struct wh_origin *origin, uint64_t run,
                              const struct wh_keyframe_event *event);
    void (*emit)(const struct wh_origin *origin, uint64_t run, const struct wh_event *event);
    /* Whether a session asks for whole command lines, and how it gets a word of one. */
    bool (*wants_verbatim)(void);
    void (*emit_verbatim)(const struct wh_origin *origin, uint64_t run,
                          const struct wh_argument_event *event);
    bool (*wants_requests)(uint64_t run);

    void (*before_fork)(sigset_t *saved);
    void (*after_fork_parent)(sigset_t *saved);
    void (*after_fork_child)(sigset_t *saved);
    /* Makes LTTng's RCU forget every thread but the caller. */
    void (*forget_other_threads)(void);
    /* The step of after_fork_child that does so too, and one that unlocks without forgetting. */
    const char *forgetting_step;
    void (*keeping_step)(void);
};
