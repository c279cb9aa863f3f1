/* Objects that several processes of one host have: a semaphore in shared memory, a locked file. */
#pragma once

#include "analysis/model/model.h"

enum {
    /* An object is followed into this many processes, the oldest, and so is a cycle of waits. */
    WH_MOST_JOINED = 256
};

/* NULL unless the trace says what that instance stands for. */
static inline const struct wh_shared *wh_shared_of(const struct wh_process *process,
                                                   uint32_t instance)
{
    return g_hash_table_lookup(process->shared, GUINT_TO_POINTER(instance));
}

/* As wh_history_at() for the hold behind a wait, but in whichever process had the object. */
const struct wh_example *wh_hold_at(const struct wh_example *wait, uint64_t at_ns,
                                    uint64_t *until_ns);

/* One that multiprocessing started. */
static inline bool wh_is_worker(const struct wh_process *process)
{
    return *process->name && !g_str_equal(process->name, "MainProcess");
}

/* Whether that is the loop of multiprocessing's fork server or resource tracker. */
static inline bool wh_serves_multiprocessing(const struct wh_stack *stack)
{
    return wh_library_frame(stack, "/multiprocessing/resource_tracker.py", "main") ||
           (wh_library_frame(stack, "/multiprocessing/forkserver.py", "main") &&
            !wh_library_frame(stack, "/multiprocessing/forkserver.py", "_serve_one"));
}

static inline bool wh_gets_from_process_queue(const struct wh_stack *stack)
{
    return wh_library_frame(stack, "/multiprocessing/queues.py", "get");
}
