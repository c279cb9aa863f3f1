#include "tracer/base/guard.h"

#include "tracer/base/libc.h"

#include <string.h>

__thread volatile bool wh_busy;

enum {
    STRIPE_BITS = 7
};

static struct {
    _Alignas(64) pthread_mutex_t mutex;
} stripes[1 << STRIPE_BITS];

struct wh_guard wh_guard_take(const void *record)
{
    struct wh_guard guard = {&stripes[wh_slot_of(record, STRIPE_BITS)].mutex, wh_busy};
    wh_busy = true;
    wh_libc.pthread_mutex_lock(guard.mutex);
    return guard;
}

void wh_guard_drop(const struct wh_guard *guard)
{
    wh_libc.pthread_mutex_unlock(guard->mutex);
    wh_busy = guard->was_busy;
}

void wh_guards_reset(void)
{
    memset(stripes, 0, sizeof stripes);
}
