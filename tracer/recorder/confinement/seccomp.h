/*
 * Which of the tracer's system calls are safe under the process's seccomp filters. One that the
 * program installs is read. One that it inherited cannot be, so a throw-away child tries the calls.
 */
#pragma once

#include <linux/filter.h>
#include <stdbool.h>

/* In the environment of a program that inherits a filter under which even that is not safe. */
#define WH_SEALED_NAME "WHOHELD_SEALED"

enum wh_calls {
    WH_CALLS_TO_RECORD = 1,
    WH_CALLS_TO_PEEK = 2,
    WH_CALLS_TO_SIGN = 4,
    WH_CALLS_TO_ASK = 8, /* what a socket is connected to, and when its data came */
    WH_CALLS_TO_TRY = 16,
};

/* By all that is known so far. It makes no system call. */
bool wh_seccomp_allows(enum wh_calls calls);
/* Takes in a filter that the kernel has accepted, or NULL for one that allows next to nothing. */
void wh_seccomp_note(const struct sock_fprog *filter);
/* At a start: takes in any filter that came unseen. */
void wh_seccomp_look(void);
/* Whether the program has installed any. Its threads may then differ in theirs. */
bool wh_seccomp_was_seen(void);
/* Whether the calling thread is under any filter. It needs no start-up. */
bool wh_seccomp_is_on(void);
