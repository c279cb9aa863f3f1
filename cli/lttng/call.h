/* liblttng-ctl waits for the daemon without limit, so every use of it runs in a child process. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum {
    /* The daemon itself waits 5 s for each traced process that is stopped. */
    WH_CALL_DEADLINE_S = 15,
};

/* Returns 0 or more, or a negated LTTng error code. It can pass on nothing else but `reply`. */
typedef int wh_call_function(const void *argument, GString *reply);

/* `goal` completes "cannot ...". `reply` may be NULL. */
bool wh_call(const char *goal, wh_call_function *function, const void *argument, GString *reply,
             GError **error);

/* For work that is known to be long. */
bool wh_call_within(unsigned seconds, const char *goal, wh_call_function *function,
                    const void *argument, GString *reply, GError **error);

/* For the functions of liblttng-ctl that return an `enum lttng_error_code`. */
int wh_call_result(int code);
