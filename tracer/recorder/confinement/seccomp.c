#include "tracer/recorder/confinement/seccomp.h"

#include "tracer/base/libc.h"
#include "tracer/recorder/confinement/filter.h"
#include "tracer/recorder/kernel.h"

#include <fcntl.h>
#include <linux/netlink.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum {
    RECORD = WH_CALLS_TO_RECORD,
    PEEK = WH_CALLS_TO_PEEK,
    SIGN = WH_CALLS_TO_SIGN,
    ASK = WH_CALLS_TO_ASK,
    TRY = WH_CALLS_TO_TRY,
    ALL = RECORD | PEEK | SIGN | ASK | TRY,
    NONE = -1, /* as a descriptor, a process or an address */
    /* Without CLONE_SIGHAND, the kernel refuses these. */
    THREAD = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_THREAD | CLONE_SYSVSEM | CLONE_SETTLS,
};

/* All that the tracer, LTTng and glibc call on its behalf, with arguments that do nothing. */
// clang-format off
static const struct system_call {
    int number;
    unsigned purposes;
    long arguments[4];
} calls[] = {
    {SYS_process_vm_readv, PEEK, {0}},
    {SYS_openat, RECORD | SIGN, {AT_FDCWD, 0, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC}},
    {SYS_openat, RECORD | TRY, {AT_FDCWD, 0, O_RDONLY | O_CLOEXEC}},
    {SYS_getpid, RECORD | SIGN, {0}}, {SYS_close, RECORD | SIGN | TRY, {NONE}},
    {SYS_clone, RECORD | TRY, {THREAD}}, {SYS_wait4, RECORD | TRY, {NONE, 0, WNOHANG}},
    {SYS_read, RECORD | TRY, {NONE}}, {SYS_newfstatat, RECORD | TRY, {NONE}},
    {SYS_prlimit64, RECORD | TRY, {0, RLIMIT_AS}}, {SYS_rt_sigprocmask, RECORD | TRY, {0}},
    {SYS_clone3, RECORD, {0}}, {SYS_set_robust_list, RECORD, {0}}, {SYS_rseq, RECORD, {0}},
    {SYS_futex, RECORD, {NONE}}, {SYS_membarrier, RECORD, {0}}, {SYS_rt_sigaction, RECORD, {0}},
    {SYS_mmap, RECORD, {0, 0, PROT_READ | PROT_EXEC, MAP_PRIVATE}}, {SYS_munmap, RECORD, {0}},
    {SYS_mprotect, RECORD, {0, 0, PROT_READ | PROT_WRITE}}, {SYS_mremap, RECORD, {NONE}},
    {SYS_madvise, RECORD, {0, 0, MADV_NOHUGEPAGE}}, {SYS_brk, RECORD, {0}},
    {SYS_close_range, RECORD, {1, 0, CLOSE_RANGE_UNSHARE}}, {SYS_fstat, RECORD, {NONE}},
    {SYS_write, RECORD, {NONE}}, {SYS_pread64, RECORD, {NONE}}, {SYS_lseek, RECORD, {NONE}},
    {SYS_fcntl, RECORD, {NONE, F_SETFD}}, {SYS_getdents64, RECORD, {NONE}},
    {SYS_readlinkat, RECORD, {NONE}}, {SYS_getcwd, RECORD, {0}}, {SYS_statfs, RECORD, {0}},
    {SYS_ftruncate, RECORD, {NONE}}, {SYS_socket, RECORD, {AF_UNIX, SOCK_STREAM}},
    {SYS_connect, RECORD, {NONE}}, {SYS_setsockopt, RECORD, {NONE, SOL_SOCKET, SO_SNDTIMEO}},
    {SYS_getsockopt, RECORD, {NONE, SOL_SOCKET, SO_PEERCRED}},
    {SYS_sendmsg, RECORD, {NONE}}, {SYS_recvmsg, RECORD, {NONE}}, {SYS_shutdown, RECORD, {NONE}},
    {SYS_prctl, RECORD | TRY, {PR_SET_NAME}}, {SYS_capget, RECORD, {0}}, {SYS_uname, RECORD, {0}},
    {SYS_prctl, RECORD, {PR_GET_NAME}},
    {SYS_gettid, RECORD, {0}}, {SYS_getppid, RECORD, {0}}, {SYS_getuid, RECORD, {0}},
    {SYS_geteuid, RECORD, {0}}, {SYS_getgid, RECORD, {0}}, {SYS_getegid, RECORD, {0}},
    {SYS_getresuid, RECORD, {0}}, {SYS_getresgid, RECORD, {0}}, {SYS_getrandom, RECORD, {0}},
    {SYS_sched_getaffinity, RECORD, {0}}, {SYS_getcpu, RECORD, {0}},
    {SYS_getrusage, RECORD, {RUSAGE_THREAD}}, {SYS_waitid, RECORD, {0}},
    {SYS_clock_gettime, RECORD, {CLOCK_THREAD_CPUTIME_ID}}, {SYS_clock_nanosleep, RECORD, {0}},
    {SYS_sysinfo, RECORD, {0}}, {SYS_tgkill, RECORD, {0}}, {SYS_kill, RECORD, {0}},
    {SYS_getxattr, ASK, {0}}, {SYS_socket, ASK, {AF_NETLINK, SOCK_DGRAM, NETLINK_SOCK_DIAG}},
    {SYS_getsockopt, ASK, {NONE, IPPROTO_TCP, TCP_INFO}}, {SYS_getpeername, ASK, {NONE}},
#ifdef SYS_readlink
    {SYS_readlink, RECORD, {0}},
#endif
    {SYS_exit, RECORD, {0}}, /* last: it ends the child */
};
// clang-format on

static unsigned denied;
static bool has_seen_filter;
/* How many filters the process had at the last look, as near as the kernel says. */
static unsigned long known_filters;

bool wh_seccomp_allows(enum wh_calls purposes)
{
    return !(WH_LOAD(denied) & purposes);
}

void wh_seccomp_note(const struct sock_fprog *filter)
{
    unsigned lost = filter ? 0 : ALL;
    for (const struct system_call *call = calls; filter && call < calls + WH_LENGTH(calls);
         call++) {
        enum wh_filter_verdict verdict = wh_filter_judge(filter, call->number);
        /* glibc does without clone3. And a child that is only refused has still tried. */
        if (verdict == WH_FILTER_KILLS)
            lost |= call->purposes;
        else if (verdict == WH_FILTER_REFUSES && call->number != SYS_clone3)
            lost |= call->purposes & (RECORD | PEEK);
    }
    WH_STORE(has_seen_filter, true);
    __atomic_fetch_or(&denied, lost, __ATOMIC_ACQ_REL);
}

static unsigned long count_filters(void)
{
    WH_KEEP_ERRNO;
    static const char label[] = "\nSeccomp_filters:";
    char status[4096];
    wh_kernel_read("/proc/thread-self/status", status, sizeof status);
    const char *line = strstr(status, label);
    /* There may be no /proc, or so many groups that the rest is cut off. */
    return line && strchr(line + 1, '\n') ? strtoul(line + strlen(label), NULL, 10)
                                          : WH_REAL(prctl)(PR_GET_SECCOMP) > 0;
}

bool wh_seccomp_was_seen(void)
{
    return WH_LOAD(has_seen_filter);
}

/* Read only at the start: a setenv() in another thread frees what getenv() walks. */
static bool is_sealed(void)
{
    static enum {
        UNREAD,
        OPEN,
        SEALED
    } seal;
    if (WH_LOAD(seal) == UNREAD)
        WH_STORE(seal, getenv(WH_SEALED_NAME) ? SEALED : OPEN);
    return WH_LOAD(seal) == SEALED;
}

bool wh_seccomp_is_on(void)
{
    return WH_LOAD(has_seen_filter) || is_sealed() || count_filters();
}

static void try_calls(unsigned purposes)
{
    /* Its death must leave no core, nor reach a crash reporter, which ignores the limit. */
    wh_libc.prlimit(0, RLIMIT_CORE, &(struct rlimit){0}, NULL);
    wh_libc.prctl(PR_SET_DUMPABLE, 0);
    for (const struct system_call *call = calls; call < calls + WH_LENGTH(calls); call++) {
        const long *with = call->arguments;
        if (call->purposes & purposes)
            wh_libc.syscall(call->number, with[0], with[1], with[2], with[3], 0, 0);
    }
    wh_libc._exit(0);
}

/* The child runs no handler, sends no signal at its end, and is seen by no wait() but this one. */
static bool survives(unsigned purposes)
{
    sigset_t all, saved;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &saved);
    pid_t child = (pid_t)wh_libc.syscall(SYS_clone, 0, 0, 0, 0, 0);
    if (child == 0)
        try_calls(purposes);
    int status = -1;
    if (child > 0)
        wh_libc.syscall(SYS_wait4, child, &status, __WALL, NULL);
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    return status == 0;
}

/* After unshare(CLONE_NEWPID) the next child is the namespace's init, and its end is final. */
static bool next_child_is_init(void)
{
    struct stat unused;
    return stat("/proc/thread-self/ns/pid", &unused) == 0 &&
           stat("/proc/thread-self/ns/pid_for_children", &unused) != 0;
}

void wh_seccomp_look(void)
{
    if (is_sealed())
        wh_seccomp_note(NULL);
    unsigned long filters = wh_seccomp_allows(WH_CALLS_TO_TRY) ? count_filters() : 0;
    if (filters <= known_filters)
        return;
    known_filters = filters;
    bool can_try = !next_child_is_init();
    if (can_try && survives(ALL & ~denied))
        return;
    for (unsigned purpose = RECORD; purpose < TRY; purpose *= 2)
        if (!(denied & purpose) && !(can_try && survives(purpose)))
            denied |= purpose;
}
