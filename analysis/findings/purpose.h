/* Idle or held up? An actor is held up if it waits in the middle of work. */
#pragma once

#include "analysis/findings/rule.h"

/* From the weakest evidence to the strongest. */
enum wh_purpose {
    WH_IDLE,       /* it waits for work, or nothing shows that it does not */
    WH_IN_JOB,     /* the program waited for it to end by itself, or for its answer */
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

static inline enum wh_purpose wh_purpose_of_wait(const struct wh_habits *habits,
                                                 const struct wh_open *wait)
{
    return wh_purpose_of(
        habits, (struct wh_waiting){wait->actor, wait->stack, wait->resource, .op = wait->op});
}

/* Whether its work, wherever it waits in that, comes from clients. */
bool wh_is_in_request(const struct wh_habits *habits, const struct wh_actor *actor);

/* Whether a thread that waits for clients started it. */
bool wh_is_for_one_client(const struct wh_habits *habits, const struct wh_actor *actor);
/* Whether the program waited, or still waits, for it to come to an end by itself. */
bool wh_is_job(const struct wh_habits *habits, const struct wh_actor *actor);

/* Whether that is the wait of a server for its clients. */
static inline bool wh_awaits_clients(const struct wh_syscall *syscall)
{
    return syscall->subject == WH_ON_LISTENER ||
           (syscall->subject == WH_ON_INBOUND && syscall->action != WH_TO_WRITE);
}

/* Whether it waits for clients or whatever else the outside may send, and not for an answer. */
bool wh_awaits_input(const struct wh_syscall *syscall);

/* What the stack of a call on a socket says of the exchange. */
enum wh_exchange {
    WH_MAY_SUBSCRIBE, /* it is a package's own protocol */
    WH_ASKS,          /* HTTP or TLS, or the user's own protocol */
    WH_QUERIES,       /* a database, by Python's standard interface */
};

enum wh_exchange wh_exchange_at(const struct wh_stack *stack);
