/* Idle or held up? An actor is held up if it waits in the middle of work. */
#pragma once

#include "analysis/findings/rule.h"

/* From the weakest evidence to the strongest. */
enum wh_purpose {
    WH_IDLE,       /* it waits for work, or nothing shows that it does not */
    WH_IN_JOB,     /* it came to an end by itself, and the program waited for that */
    WH_IN_TASK,    /* it takes its work at another place */
    WH_IN_REQUEST, /* that work comes from clients */
    WH_HOLDING,    /* it has a lock that another still waits for */
    WH_FOR_RESULT, /* what it waits for is never new work: a result, room, a connection */
    WH_AT_EXIT,
};

/* A wait for a resource, or else a system call. */
struct wh_waiting {
    const struct wh_actor *actor;
    const struct wh_stack *stack;
    const struct wh_resource *resource;
    enum wh_op op;
    const struct wh_syscall *syscall;
};

/* What is known of how one process's actors come by their work. */
struct wh_habits *wh_habits_of(const struct wh_process *process);
void wh_habits_free(struct wh_habits *habits);
typedef struct wh_habits wh_habits;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wh_habits, wh_habits_free)

enum wh_purpose wh_purpose_of(const struct wh_habits *habits, struct wh_waiting waiting);
/* Whether its work, wherever it waits in that, comes from clients. */
bool wh_is_in_request(const struct wh_habits *habits, const struct wh_actor *actor);

/* Whether that is the wait of a server for its clients. */
static inline bool wh_awaits_clients(const struct wh_syscall *syscall)
{
    return syscall->subject == WH_ON_LISTENER ||
           (syscall->subject == WH_ON_INBOUND && syscall->action != WH_TO_WRITE);
}
