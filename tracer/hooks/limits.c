/* getrlimit, setrlimit and prlimit. */
#include "tracer/hooks/limits.h"

#include "tracer/base/libc.h"
#include "tracer/recorder/aside.h"
#include "tracer/recorder/confinement/limits.h"
#include "tracer/recorder/own_threads.h"

enum {
    /* LTTng-UST 2.13 keeps a bit for each descriptor that there could be. It has a few dozen. */
    MOST_OWN_DESCRIPTORS = 1 << 16
};

bool wh_takes_over_limit(pid_t process, int resource, const void *wanted, void *old, int *result)
{
    bool matters = wh_limit_is_padded(resource) || (resource == RLIMIT_NPROC && wanted);
    if (!matters || wh_is_own_thread || (process && process != getpid()))
        return false;
    if (resource != RLIMIT_NPROC)
        *result = wh_limit_exchange(resource, wanted, old);
    else if (!wh_limits_spare_threads(wanted))
        wh_go_quiet(WH_OBSTACLE_THREAD_LIMIT);
    return resource != RLIMIT_NPROC;
}

#define DEFINE_HOOKS(bits)                                                                        \
    WH_EXPORT int getrlimit##bits(__rlimit_resource_t resource, struct rlimit##bits *limit)       \
    {                                                                                             \
        int result;                                                                               \
        if (!wh_takes_over_limit(0, resource, NULL, limit, &result))                              \
            result = WH_REAL(getrlimit##bits)(resource, limit);                                   \
        if (wh_is_own_thread && resource == RLIMIT_NOFILE && result == 0) {                       \
            limit->rlim_max = wh_min(limit->rlim_max, MOST_OWN_DESCRIPTORS);                      \
            limit->rlim_cur = wh_min(limit->rlim_cur, MOST_OWN_DESCRIPTORS);                      \
        }                                                                                         \
        return result;                                                                            \
    }                                                                                             \
    WH_EXPORT int setrlimit##bits(__rlimit_resource_t resource, const struct rlimit##bits *limit) \
    {                                                                                             \
        int result;                                                                               \
        return wh_takes_over_limit(0, resource, limit, NULL, &result)                             \
                   ? result                                                                       \
                   : WH_REAL(setrlimit##bits)(resource, limit);                                   \
    }                                                                                             \
    WH_EXPORT int prlimit##bits(pid_t process, enum __rlimit_resource resource,                   \
                                const struct rlimit##bits *wanted, struct rlimit##bits *old)      \
    {                                                                                             \
        int result;                                                                               \
        return wh_takes_over_limit(process, resource, wanted, old, &result)                       \
                   ? result                                                                       \
                   : WH_REAL(prlimit##bits)(process, resource, wanted, old);                      \
    }

DEFINE_HOOKS()
DEFINE_HOOKS(64)
