#include "outside/schedule.h"

#include "outside/proc.h"
#include "tracer/base/common.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_KEPT = 256 /* well under the usual limit on descriptors */
};

static int kept;

/* For a kernel that keeps no schedstat. */
static bool read_coarsely(pid_t pid, pid_t tid, struct wh_schedule *schedule)
{
    enum {
        FIELDS_BEFORE_TIMES = 12 /* after the name */
    };
    g_autofree char *status_file = g_strdup_printf("task/%d/status", tid);
    g_autofree char *stat_file = g_strdup_printf("task/%d/stat", tid);
    g_autofree char *status = wh_proc_file(pid, status_file, NULL, NULL);
    g_autofree char *stat = wh_proc_file(pid, stat_file, NULL, NULL);
    char *rest = stat ? strrchr(stat, ')') : NULL;
    for (int i = 0; rest && i < FIELDS_BEFORE_TIMES; i++)
        rest = strchr(rest + 1, ' ');
    if (!rest || !status)
        return false;
    uint64_t ticks = strtoull(rest, &rest, 10);
    ticks += strtoull(rest, NULL, 10);
    *schedule = (struct wh_schedule){
        .cpu_ns = ticks * (WH_SECOND / (uint64_t)sysconf(_SC_CLK_TCK)),
        .turns = strtoull(wh_proc_field(status, "voluntary_ctxt_switches"), NULL, 10) +
                 strtoull(wh_proc_field(status, "nonvoluntary_ctxt_switches"), NULL, 10),
    };
    return true;
}

bool wh_schedule_read(pid_t pid, pid_t tid, int *descriptor, struct wh_schedule *schedule)
{
    char text[96] = "", *rest = text;
    if (*descriptor < 0) {
        g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/schedstat", pid, tid);
        *descriptor = open(path, O_RDONLY | O_CLOEXEC);
        kept += *descriptor >= 0;
    }
    bool has_ended = pread(*descriptor, text, sizeof text - 1, 0) < 0 && errno == ESRCH;
    if (kept > MOST_KEPT) {
        wh_schedule_close(*descriptor);
        *descriptor = -1;
    }
    schedule->cpu_ns = strtoull(rest, &rest, 10);
    schedule->core_wait_ns = strtoull(rest, &rest, 10);
    schedule->turns = strtoull(rest, &rest, 10);
    return !has_ended && (schedule->turns || read_coarsely(pid, tid, schedule));
}

void wh_schedule_close(int descriptor)
{
    if (descriptor < 0)
        return;
    close(descriptor);
    kept--;
}
