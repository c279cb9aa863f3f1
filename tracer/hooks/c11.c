/* C11's locks and once_flag. glibc builds them on pthread's, but not through the hooked names. */
#include "tracer/base/image.h"
#include "tracer/hooks/cond.h"
#include "tracer/hooks/mutex.h"
#include "tracer/hooks/once.h"
#include "tracer/state/lifetime.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <threads.h>

// clang-format off
#define EACH_HOOK(X) \
    X(mtx_init) X(mtx_destroy) X(mtx_lock) X(mtx_trylock) X(mtx_timedlock) X(mtx_unlock) \
    X(cnd_signal) X(cnd_broadcast) X(cnd_wait) X(cnd_timedwait) X(call_once)
// clang-format on

static struct {
    EACH_HOOK(WH_NEXT_MEMBER)
} next;

/* Other libraries have these names too, for other types and with other results. */
static bool is_glibcs;

#define RESOLVE(name) next.name = wh_symbol(RTLD_NEXT, #name);
#define AND_IS_IN_LIBC(name) &&wh_image_has(&libc, next.name)

__attribute__((constructor)) WH_COLD static void resolve(void)
{
    WH_KEEP_ERRNO;
    EACH_HOOK(RESOLVE)
    struct wh_image libc = wh_image_of(gnu_get_libc_version);
    is_glibcs = true EACH_HOOK(AND_IS_IN_LIBC);
}

#define REAL(name) (WH_LIKELY(next.name) ? next.name : (resolve(), next.name))

static const struct wh_native_primitive primitive = {WH_KIND_MTX, WH_BUILT_ON_A_MUTEX};

#define USE(gives_up) ((struct wh_native){mutex, WH_CALLER(), &primitive, false, gives_up})

static struct wh_live_thread *tracing(void)
{
    return is_glibcs ? wh_current() : NULL;
}

static int as_error(int result)
{
    return result == thrd_success ? 0 : result == thrd_busy ? EBUSY : EINVAL;
}

static int lock(struct wh_native use, const struct timespec *until)
{
    mtx_t *mutex = (mtx_t *)use.address;
    struct wh_live_thread *self =
        is_glibcs && wh_deadline_is_valid((struct wh_deadline){until, CLOCK_REALTIME}) ? tracing()
                                                                                       : NULL;
    if (self && REAL(mtx_trylock)(mutex) == thrd_success) {
        wh_native_acquired(self, use, 0);
        return thrd_success;
    }
    if (self)
        wh_native_wait(self, use);
    int result = use.may_give_up ? REAL(mtx_timedlock)(mutex, until) : REAL(mtx_lock)(mutex);
    if (self)
        wh_native_waited(self, use, as_error(result));
    return result;
}

WH_EXPORT int mtx_init(mtx_t *mutex, int type)
{
    if (is_glibcs)
        wh_native_forget(mutex);
    return REAL(mtx_init)(mutex, type);
}

WH_EXPORT void mtx_destroy(mtx_t *mutex)
{
    if (is_glibcs)
        wh_native_forget(mutex);
    REAL(mtx_destroy)(mutex);
}

WH_EXPORT int mtx_lock(mtx_t *mutex)
{
    return lock(USE(false), NULL);
}

WH_EXPORT int mtx_timedlock(mtx_t *mutex, const struct timespec *until)
{
    return lock(USE(true), until);
}

WH_EXPORT int mtx_trylock(mtx_t *mutex)
{
    struct wh_live_thread *self = tracing();
    int result = REAL(mtx_trylock)(mutex);
    if (self)
        wh_native_tried(self, USE(true), as_error(result));
    return result;
}

WH_EXPORT int mtx_unlock(mtx_t *mutex)
{
    struct wh_live_thread *self = tracing();
    if (self)
        wh_native_release(self, USE(false));
    return REAL(mtx_unlock)(mutex);
}

WH_EXPORT int cnd_signal(cnd_t *cond)
{
    if (is_glibcs && wh_may_wake(cond))
        wh_native_signal(cond, WH_CALLER(), WH_WAKES_ONE);
    return REAL(cnd_signal)(cond);
}

WH_EXPORT int cnd_broadcast(cnd_t *cond)
{
    if (is_glibcs && wh_may_wake(cond))
        wh_native_signal(cond, WH_CALLER(), WH_WAKES_ALL);
    return REAL(cnd_broadcast)(cond);
}

WH_EXPORT int cnd_wait(cnd_t *cond, mtx_t *mutex)
{
    if (!is_glibcs)
        return REAL(cnd_wait)(cond, mutex);
    WH_RETURN_CONDITION_WAIT(cond, USE(false), REAL(cnd_wait)(cond, mutex));
}

WH_EXPORT int cnd_timedwait(cnd_t *cond, mtx_t *mutex, const struct timespec *until)
{
    if (!is_glibcs)
        return REAL(cnd_timedwait)(cond, mutex, until);
    WH_RETURN_CONDITION_WAIT(cond, USE(true), REAL(cnd_timedwait)(cond, mutex, until));
}

WH_EXPORT void call_once(once_flag *flag, void (*routine)(void))
{
    if (is_glibcs)
        wh_once(&flag->__data, routine, WH_CALLER());
    else
        REAL(call_once)(flag, routine);
}
