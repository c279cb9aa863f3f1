#include "tracer/recorder/kernel.h"

#include "probes/command_line.h"
#include "tracer/base/arch.h"
#include "tracer/base/common.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

size_t wh_kernel_read(const char *path, char *text, size_t size)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = 0;
    if (descriptor >= 0) {
        length = read(descriptor, text, size - 1);
        close(descriptor);
    }
    length = length > 0 ? length : 0;
    text[length] = '\0';
    return (size_t)length;
}

static bool read_line(const char *path, char *text, size_t size)
{
    size_t length = wh_kernel_read(path, text, size);
    text[strcspn(text, "\n")] = '\0';
    return length > 0;
}

const char *wh_kernel_process = "self";

struct task_path {
    char text[64];
};

static struct task_path task_path(pid_t tid, const char *file)
{
    struct task_path path;
    (void)snprintf(path.text, sizeof path.text, "/proc/%s/task/%d/%s", wh_kernel_process, tid,
                   file);
    return path;
}

static bool read_task_line(pid_t tid, const char *file, char *text, size_t size)
{
    return read_line(task_path(tid, file).text, text, size);
}

bool wh_kernel_trusts_cycles(void)
{
    char source[32];
    return read_line("/sys/devices/system/clocksource/clocksource0/current_clocksource", source,
                     sizeof source) &&
           strcmp(source, WH_CYCLE_CLOCKSOURCE) == 0;
}

bool wh_kernel_thread_name(pid_t tid, char name[static 32])
{
    return read_task_line(tid, "comm", name, 32);
}

bool wh_kernel_has_own_pids(void)
{
    char text[16] = "";
    return readlinkat(AT_FDCWD, "/proc/self", text, sizeof text - 1) > 0 &&
           strtol(text, NULL, 10) == getpid();
}

void wh_kernel_process_name(uint32_t pid, char name[static 16])
{
    char path[32], program[PATH_MAX] = "";
    *name = '\0';
    if (!wh_kernel_has_own_pids())
        return;
    (void)snprintf(path, sizeof path, "/proc/%u/comm", pid);
    read_line(path, name, 16);
    /* A Python's name is its script's or a title, and either can be the program's data. */
    (void)snprintf(path, sizeof path, "/proc/%u/exe", pid);
    if (readlinkat(AT_FDCWD, path, program, sizeof program - 1) > 0 &&
        strstr(basename(program), "python") && !wh_names_interpreter(name, strlen(name)))
        (void)snprintf(name, 16, "%.15s", basename(program));
}

bool wh_kernel_core_wait(pid_t tid, uint64_t *ns)
{
    char text[96];
    const char *second =
        read_task_line(tid, "schedstat", text, sizeof text) ? strchr(text, ' ') : NULL;
    if (second)
        *ns = strtoull(second, NULL, 10);
    return second != NULL;
}

uint64_t wh_kernel_busy_ns(const cpu_set_t *cpus)
{
    enum {
        IDLE = 3,
        IO_WAIT,
        COLUMNS = 8,
        LONGEST_ROW = 128
    };
    static char text[CPU_SETSIZE * LONGEST_ROW];
    wh_kernel_read("/proc/stat", text, sizeof text);
    uint64_t ticks = 0;
    for (char *row = text; (row = strstr(row, "\ncpu"));) {
        unsigned long cpu = strtoul(row + strlen("\ncpu"), &row, 10);
        for (int column = 0; column < COLUMNS && CPU_ISSET(cpu, cpus); column++) {
            uint64_t count = strtoull(row, &row, 10);
            ticks += column == IDLE || column == IO_WAIT ? 0 : count;
        }
    }
    return ticks * (WH_SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
}

// clang-format off
static const long WAITING_CALLS[] = {
    SYS_futex, SYS_wait4, SYS_waitid, SYS_flock, SYS_semop, SYS_semtimedop, SYS_rt_sigsuspend,
    SYS_rt_sigtimedwait,
};

static const long IO_CALLS[] = {
    SYS_read, SYS_readv, SYS_pread64, SYS_preadv, SYS_preadv2, SYS_write, SYS_writev, SYS_pwrite64,
    SYS_pwritev, SYS_pwritev2, SYS_sendfile, SYS_splice, SYS_copy_file_range, SYS_recvfrom,
    SYS_recvmsg, SYS_recvmmsg, SYS_sendto, SYS_sendmsg, SYS_sendmmsg, SYS_accept, SYS_accept4,
    SYS_connect, SYS_epoll_pwait, SYS_io_getevents, SYS_io_uring_enter, SYS_fsync, SYS_fdatasync,
    SYS_sync, SYS_syncfs, SYS_msync, SYS_openat, SYS_close, SYS_newfstatat, SYS_statx, SYS_fstat,
    SYS_getdents64, SYS_ftruncate, SYS_fallocate, SYS_unlinkat, SYS_renameat2, SYS_mkdirat,
    SYS_mq_timedsend, SYS_mq_timedreceive, SYS_msgsnd, SYS_msgrcv,
#ifdef SYS_open /* newer architectures have only the above */
    SYS_open, SYS_stat, SYS_lstat, SYS_unlink, SYS_rename, SYS_mkdir, SYS_epoll_wait,
#endif
};
// clang-format on

static enum wh_activity activity_of_call(long call, uint64_t first, uint64_t second)
{
    switch (call) {
    case -1: /* in a page fault */
        return WH_DOING_COMPUTE;
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
        return WH_DOING_SLEEP;
    case SYS_fcntl:
        return second == F_SETLKW || second == F_OFD_SETLKW ? WH_DOING_WAIT : WH_DOING_UNKNOWN;
#ifdef SYS_select
    case SYS_select:
#endif
    case SYS_pselect6: /* before 3.11, time.sleep() is a select on nothing */
        return first ? WH_DOING_IO : WH_DOING_SLEEP;
#ifdef SYS_poll
    case SYS_poll:
#endif
    case SYS_ppoll:
        return second ? WH_DOING_IO : WH_DOING_SLEEP;
    default:
        break;
    }
    for (size_t i = 0; i < WH_LENGTH(WAITING_CALLS); i++)
        if (call == WAITING_CALLS[i])
            return WH_DOING_WAIT;
    for (size_t i = 0; i < WH_LENGTH(IO_CALLS); i++)
        if (call == IO_CALLS[i])
            return WH_DOING_IO;
    return WH_DOING_UNKNOWN;
}

/* By the kernel function that it sleeps in. One that polls may be in I/O or asleep. */
static enum wh_activity activity_by_channel(pid_t tid)
{
    static const struct {
        const char *part;
        enum wh_activity activity;
    } channels[] = {
        {"nanosleep", WH_DOING_SLEEP}, {"futex", WH_DOING_WAIT},    {"do_wait", WH_DOING_WAIT},
        {"pipe_", WH_DOING_IO},        {"sk_wait", WH_DOING_IO},    {"csk_accept", WH_DOING_IO},
        {"sock_", WH_DOING_IO},        {"unix_", WH_DOING_IO},      {"_packets", WH_DOING_IO},
        {"ep_poll", WH_DOING_IO},      {"wait_woken", WH_DOING_IO}, {"io_schedule", WH_DOING_IO},
    };
    char text[128];
    read_task_line(tid, "wchan", text, sizeof text);
    for (size_t i = 0; i < WH_LENGTH(channels); i++)
        if (strstr(text, channels[i].part))
            return channels[i].activity;
    wh_kernel_read(task_path(tid, "stat").text, text, sizeof text);
    const char *name_end = strrchr(text, ')');
    return name_end && strncmp(name_end, ") R", 3) == 0 ? WH_DOING_COMPUTE : WH_DOING_UNKNOWN;
}

struct wh_kernel_call wh_kernel_call(pid_t tid)
{
    /* After a stop, a sleep or poll goes on as restart_syscall, with its registers unchanged. */
    static struct {
        uint64_t registers;
        long number;
    } seen[64];

    struct wh_kernel_call call = {WH_DOING_COMPUTE, .number = -1};
    char text[256];
    /* A process that has changed its user may no longer read this. */
    if (read_task_line(tid, "syscall", text, sizeof text)) {
        if (strcmp(text, "running") == 0)
            return call;
        char *rest;
        long number = strtol(text, &rest, 10);
        uint64_t registers = 0;
        for (size_t i = 0; i < WH_LENGTH(call.arguments); i++)
            registers = wh_mix(registers, call.arguments[i] = strtoull(rest, &rest, 16));
        size_t slot = (size_t)tid % WH_LENGTH(seen);
        if (number != SYS_restart_syscall) {
            seen[slot].registers = registers;
            seen[slot].number = number;
        }
        if (seen[slot].registers == registers) {
            call.number = seen[slot].number;
            call.activity = activity_of_call(call.number, call.arguments[0], call.arguments[1]);
            return call;
        }
    }
    call.activity = activity_by_channel(tid);
    return call;
}
