#include "outside/denial.h"

#include "outside/proc.h"

#include <errno.h>
#include <linux/capability.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Whether the real, effective and saved ids on that line of its status are all `own`. */
static bool are_all(const char *status, const char *label, unsigned long own)
{
    char *rest = (char *)wh_proc_field(status, label);
    for (int i = 0; i < 3; i++)
        if (strtoul(rest, &rest, 10) != own)
            return false;
    return true;
}

struct wh_standing wh_standing_of(pid_t pid, int error)
{
    g_autofree char *its = wh_proc_file(pid, "status", NULL, NULL);
    g_autofree char *own = wh_proc_file(getpid(), "status", NULL, NULL);
    g_autofree char *memory = g_strdup_printf("/proc/%d/mem", pid);
    g_autofree char *yama = NULL;
    g_file_get_contents("/proc/sys/kernel/yama/ptrace_scope", &yama, NULL, NULL);
    guint64 rights = g_ascii_strtoull(wh_proc_field(own, "CapEff"), NULL, 16);
    uid_t its_user = (uid_t)strtoul(wh_proc_field(its, "Uid"), NULL, 10);
    struct stat file;
    return (struct wh_standing){
        .pid = pid,
        .error = error,
        .own_user = getuid(),
        .its_user = its_user,
        .has_same_ids = are_all(its, "Uid", getuid()) && are_all(its, "Gid", getgid()),
        .may_trace = rights >> CAP_SYS_PTRACE & 1,
        .may_read_files = rights & (1U << CAP_DAC_READ_SEARCH | 1U << CAP_DAC_OVERRIDE),
        /* The kernel gives the files of one that is not to root. */
        .is_dumpable = stat(memory, &file) != 0 || file.st_uid == its_user,
        .has_more_rights = g_ascii_strtoull(wh_proc_field(its, "CapPrm"), NULL, 16) & ~rights,
        .yama = yama ? (int)strtol(yama, NULL, 10) : 0,
    };
}

static char *explain_without_capability(const struct wh_standing *at)
{
    if (at->own_user == 0)
        return g_strdup("whoheld runs as root but lacks CAP_SYS_PTRACE, as it does in most "
                        "containers. Run it from the host, or give the container that capability: "
                        "`docker run --cap-add SYS_PTRACE`, or in Kubernetes "
                        "`kubectl debug --profile=general`.");
    if (at->its_user != at->own_user)
        return g_strdup_printf("it belongs to another user (uid %u, and you are %u). "
                               "Run whoheld with sudo.",
                               at->its_user, at->own_user);
    if (!at->has_same_ids)
        return g_strdup("it runs with another group or effective user than yours. "
                        "Run whoheld with sudo.");
    if (!at->is_dumpable)
        return g_strdup(
            "it is not dumpable, which happens when a process changes its user or calls "
            "prctl(PR_SET_DUMPABLE, 0). Run whoheld with sudo.");
    if (at->has_more_rights)
        return g_strdup("it has capabilities that you lack. Run whoheld with sudo.");
    if (at->yama)
        return g_strdup_printf(
            "Yama allows that only %s (kernel.yama.ptrace_scope is %d). Run whoheld with sudo, or "
            "allow it until the next boot with `sudo sysctl kernel.yama.ptrace_scope=0`.",
            at->yama == 1 ? "for a process's ancestors" : "with CAP_SYS_PTRACE", at->yama);
    return NULL;
}

static char *explain(const struct wh_standing *at)
{
    if (at->error == ENOSYS)
        return g_strdup("this kernel or sandbox has no process_vm_readv. "
                        "Start the program with `whoheld run` instead.");
    if (at->yama >= 3)
        return g_strdup(
            "Yama forbids that to everyone until the next boot (kernel.yama.ptrace_scope "
            "is 3). Boot with a lower value, or start the program with `whoheld run`.");
    if (at->may_trace && !at->may_read_files && (!at->has_same_ids || !at->is_dumpable))
        return g_strdup("whoheld has CAP_SYS_PTRACE, but needs CAP_DAC_READ_SEARCH too for another "
                        "user's files in /proc. Give it both, or run it with sudo.");
    return (at->may_trace ? NULL : explain_without_capability(at))
               ?: g_strdup("AppArmor, SELinux, a seccomp filter or a user namespace forbids it. "
                           "Run whoheld as root on the host, and look for a denial in `dmesg`.");
}

char *wh_explain_denial(const struct wh_standing *standing)
{
    g_autofree char *reason = explain(standing);
    return g_strdup_printf("cannot read process %d: %s", standing->pid, reason);
}
