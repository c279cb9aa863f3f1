/* Installs a harmless seccomp filter while its thread holds the dynamic loader's lock. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

__attribute__((constructor)) static void confine(void)
{
    struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){1, &allow});
}
