/* setuid and its kin, which glibc repeats on every thread. */
#include "tracer/recorder/confinement/identity.h"
#include "tracer/base/libc.h"
#include "tracer/recorder/aside.h"
#include "tracer/recorder/recorder.h"

static struct wh_aside before(void)
{
    struct wh_aside aside = wh_take_turn();
    if (aside.has_turn && wh_recorder_is_here() && !wh_identity_is_shared())
        wh_step_aside_in_turn(&aside, WH_OBSTACLE_IDENTITY);
    return aside;
}

static int after(struct wh_aside aside, int result)
{
    if (aside.has_turn && wh_recorder_is_here())
        wh_identity_note();
    wh_step_back(aside);
    return result;
}

#define DEFINE_HOOK(name, parameters, ...)               \
    WH_EXPORT int name parameters                        \
    {                                                    \
        struct wh_aside aside = before();                \
        return after(aside, WH_REAL(name)(__VA_ARGS__)); \
    }

DEFINE_HOOK(setuid, (uid_t user), user)
DEFINE_HOOK(seteuid, (uid_t effective), effective)
DEFINE_HOOK(setreuid, (uid_t real, uid_t effective), real, effective)
DEFINE_HOOK(setresuid, (uid_t real, uid_t effective, uid_t saved), real, effective, saved)
DEFINE_HOOK(setgid, (gid_t group), group)
DEFINE_HOOK(setegid, (gid_t effective), effective)
DEFINE_HOOK(setregid, (gid_t real, gid_t effective), real, effective)
DEFINE_HOOK(setresgid, (gid_t real, gid_t effective, gid_t saved), real, effective, saved)
DEFINE_HOOK(setgroups, (size_t count, const gid_t *groups), count, groups)
DEFINE_HOOK(initgroups, (const char *user, gid_t group), user, group)
