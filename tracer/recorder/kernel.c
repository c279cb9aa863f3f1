#include "tracer/recorder/kernel.h"

#include "tracer/base/arch.h"

#include <fcntl.h>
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

static bool read_task_line(pid_t tid, const char *file, char *text, size_t size)
{
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/self/task/%d/%s", tid, file);
    return read_line(path, text, size);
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

bool wh_kernel_core_wait(pid_t tid, uint64_t *ns)
{
    char text[96];
    const char *second =
        read_task_line(tid, "schedstat", text, sizeof text) ? strchr(text, ' ') : NULL;
    if (second)
        *ns = strtoull(second, NULL, 10);
    return second != NULL;
}

enum wh_activity wh_kernel_activity(pid_t tid)
{
    char text[64];
    if (!read_task_line(tid, "syscall", text, sizeof text))
        return WH_DOING_UNKNOWN;
    if (strcmp(text, "running") == 0)
        return WH_DOING_COMPUTE;
    char *rest;
    long call = strtol(text, &rest, 10);
    bool first_argument_is_zero = strtoull(rest, NULL, 16) == 0;
    switch (call) {
    case -1: /* in a page fault */
        return WH_DOING_COMPUTE;
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
        return WH_DOING_SLEEP;
    case SYS_futex:
    case SYS_wait4:
    case SYS_waitid:
        return WH_DOING_WAIT;
#ifdef SYS_select
    case SYS_select:
#endif
    case SYS_pselect6: /* before 3.11, time.sleep() is a select on nothing */
        return first_argument_is_zero ? WH_DOING_SLEEP : WH_DOING_IO;
    default:
        return WH_DOING_IO;
    }
}
