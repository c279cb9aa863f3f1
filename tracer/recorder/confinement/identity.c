#include "tracer/recorder/confinement/identity.h"

#include "tracer/base/libc.h"
#include "tracer/recorder/confinement/seccomp.h"

#include <string.h>
#include <sys/syscall.h>

struct identity {
    struct __user_cap_data_struct capabilities[_LINUX_CAPABILITY_U32S_3];
    uid_t users[3];
    gid_t groups[3];
    int secure_bits; /* PR_SET_KEEPCAPS is one */
};

static struct identity noted;

static struct identity read_identity(void)
{
    WH_KEEP_ERRNO;
    struct identity it = {.secure_bits = wh_libc.prctl(PR_GET_SECUREBITS)};
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    wh_libc.syscall(SYS_capget, &header, it.capabilities);
    getresuid(&it.users[0], &it.users[1], &it.users[2]);
    getresgid(&it.groups[0], &it.groups[1], &it.groups[2]);
    return it;
}

void wh_identity_note(void)
{
    noted = read_identity();
}

bool wh_identity_is_shared(void)
{
    struct identity own = read_identity();
    return memcmp(&own, &noted, sizeof own) == 0 && !wh_seccomp_was_seen();
}

bool wh_identity_has_shrunk(void)
{
    struct identity own = read_identity();
    for (size_t i = 0; i < WH_LENGTH(own.capabilities); i++)
        if (noted.capabilities[i].permitted & ~own.capabilities[i].permitted)
            return true;
    return false;
}
