/* Which part of a recording a profile is about, and the stacks that stand for it. */
#pragma once

#include "analysis/model/model.h"

/* The initialiser of a built-in that stands where there is no stack. */
#define WH_PLACEHOLDER(text)                                                           \
    {                                                                                  \
        .name = (text), .qualname = (text), .file = "~", .library = "", .build_id = "" \
    }

#define WH_STATE_BIT(state) (1U << (state))

enum {
    WH_EVERY_STATE = WH_STATE_BIT(WH_STATES) - 1,
    /* The states in which a thread is held up by others. */
    WH_WAIT_STATES = WH_STATE_BIT(WH_GIL_WAIT) | WH_STATE_BIT(WH_LOCK_WAIT) |
                     WH_STATE_BIT(WH_QUEUE_WAIT) | WH_STATE_BIT(WH_SYNC_WAIT),
};

struct wh_selection {
    char **threads;  /* names, patterns with * and ?, or tids; NULL for all */
    char **tasks;    /* names or patterns; if any, these are chosen in their threads' place */
    int pid;         /* 0 for all */
    unsigned states; /* WH_STATE_BITs; with `caused`, the states of those who waited */
    gboolean caused; /* a stack weighs the wait that it caused, not its own time */
    gboolean by_line;
    gboolean sampled; /* use samples even where calls were counted */
    bool by_resource; /* a thread's waits come from tallies, which know what each was for */
    bool counted;     /* wh_settle_source chose counted calls */
};

/* The time that one stack stands for. */
struct wh_weight {
    const struct wh_stack *stack; /* never NULL, but it may be a placeholder */
    enum wh_state state;
    uint64_t samples, time_ns;
    const struct wh_resource *resource; /* what was waited for; NULL if unknown or nothing */
    const struct wh_role *role;         /* whose task it was, or NULL */
};

/* A thread's, or those of one of its roles. */
struct wh_thread_stacks {
    const struct wh_thread *thread;
    const struct wh_role *role; /* or NULL */
    char *name;                 /* "MainThread", or "MainThread / fetch" */
    GPtrArray *tasks;           /* a thread's: one of these for each role */
    GArray *weights;  /* struct wh_weight, above 0; a stack and state can come more than once */
    GPtrArray *calls; /* struct wh_calls */
};

static inline uint32_t wh_line_of(const struct wh_stack *frame, bool by_line)
{
    return by_line ? frame->line : frame->function->first_line;
}
