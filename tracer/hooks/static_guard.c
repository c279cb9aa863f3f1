/*
 * The guards of C++ functions' static variables.
 *
 * Python loads the C++ runtime late, and for one extension alone, where no next symbol can be
 * found without the loader's lock. So unless the program starts with a runtime, the guards are
 * kept here, with libstdc++'s bits and futex, since a library that has it linked in may share one.
 */
#include "tracer/hooks/initialiser.h"

#include <dlfcn.h>
#include <limits.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <sys/single_threaded.h>
#include <sys/syscall.h>

enum {
    DONE = 1,
    PENDING = 1 << 8,
    WAITED_FOR = 1 << 16,
};

static void futex(uint32_t *guard, int operation, uint32_t value)
{
    WH_KEEP_ERRNO;
    WH_REAL(syscall)(SYS_futex, guard, operation, value, NULL);
}

static int acquire(uint32_t *guard)
{
    for (uint32_t seen = 0; !WH_REPLACE(*guard, &seen, PENDING); seen = 0) {
        if (seen & DONE)
            return 0;
        if (__libc_single_threaded)
            abort(); /* it is initialised from within itself, where the runtimes terminate too */
        if (WH_REPLACE(*guard, &seen, seen | WAITED_FOR))
            futex(guard, FUTEX_WAIT, seen | WAITED_FOR);
    }
    return 1;
}

static void leave(uint32_t *guard, uint32_t value)
{
    if (WH_SWAP(*guard, value) & WAITED_FOR)
        futex(guard, FUTEX_WAKE, INT_MAX);
}

static void release(uint32_t *guard)
{
    leave(guard, DONE);
}

static void give_up(uint32_t *guard)
{
    leave(guard, 0);
}

static struct {
    int (*acquire)(uint32_t *guard);
    void (*release)(uint32_t *guard), (*give_up)(uint32_t *guard);
} next;

/* Once only, so that a guard is released by the runtime that acquired it. */
__attribute__((constructor)) WH_COLD static void resolve(void)
{
    WH_KEEP_ERRNO;
    if (next.acquire)
        return;
    void *found = wh_symbol(RTLD_NEXT, "__cxa_guard_acquire");
    next.release = found ? wh_symbol(RTLD_NEXT, "__cxa_guard_release") : (void *)release;
    next.give_up = found ? wh_symbol(RTLD_NEXT, "__cxa_guard_abort") : (void *)give_up;
    WH_STORE(next.acquire, found ?: (void *)acquire);
    if (!found)
        (void)dlerror(); /* or the program would find it */
}

#define USE ((struct wh_initialiser){guard, WH_CALLER(), WH_KIND_STATIC_GUARD})

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*)
WH_EXPORT int __cxa_guard_acquire(uint32_t *guard)
{
    if (WH_UNLIKELY(!WH_LOAD(next.acquire)))
        resolve();
    uint32_t seen = WH_LOAD(*guard);
    bool waits = seen && !(seen & DONE) && wh_initialiser_wait(USE);
    int must_initialise = next.acquire(guard);
    if (waits)
        wh_initialiser_waited();
    if (must_initialise)
        wh_initialiser_begin(USE);
    return must_initialise;
}

WH_EXPORT void __cxa_guard_release(uint32_t *guard)
{
    wh_initialiser_end(USE);
    next.release(guard);
}

/* The initialiser has thrown, or its thread was cancelled. */
WH_EXPORT void __cxa_guard_abort(uint32_t *guard)
{
    wh_initialiser_end(USE);
    next.give_up(guard);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl*)
