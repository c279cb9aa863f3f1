/*
 * pthread_once, on which std::call_once is built. The routine may throw or be cancelled, and
 * nothing here needs undoing then: glibc frees the flag, and the next to run takes over its record.
 */
#include "tracer/hooks/once.h"

#include "tracer/hooks/initialiser.h"

/* Bits of the flag, from glibc's pthreadP.h. */
enum {
    IN_PROGRESS = 1,
    DONE = 2,
};

/* The routine takes no argument. */
static __thread struct once_call {
    struct wh_initialiser use;
    void (*routine)(void);
    bool waits;
} latest;

static void run(void)
{
    struct once_call call = latest;
    if (call.waits)
        wh_initialiser_waited();
    wh_initialiser_begin(call.use);
    call.routine();
    wh_initialiser_end(call.use);
    latest.waits = false;
}

WH_OUT_OF_LINE static int run_or_wait(pthread_once_t *flag, void (*routine)(void),
                                      const void *caller)
{
    struct once_call outer = latest, call = {{flag, caller, WH_KIND_ONCE}, routine, false};
    call.waits = WH_LOAD(*flag) & IN_PROGRESS && wh_initialiser_wait(call.use);
    latest = call;
    int status = WH_REAL(pthread_once)(flag, run);
    if (latest.waits)
        wh_initialiser_waited();
    latest = outer;
    return status;
}

int wh_once(pthread_once_t *flag, void (*routine)(void), const void *caller)
{
    if (WH_LIKELY(WH_LOAD(*flag) & DONE) || !wh_current_if_known())
        return WH_REAL(pthread_once)(flag, routine);
    return run_or_wait(flag, routine, caller);
}

WH_EXPORT int pthread_once(pthread_once_t *flag, void (*routine)(void))
{
    return wh_once(flag, routine, WH_CALLER());
}
