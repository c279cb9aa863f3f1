#include "cli/recording/census.h"

#include "cli/process/preload.h"
#include "probes/provider.h"

#include <string.h>

/* By then an interpreter has started its tracer, and a fork that means to call exec has done so. */
#define SETTLED_S 1.0

bool wh_census_has_tracer(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) threads = g_dir_open(path, 0, NULL);
    for (const char *thread; threads && (thread = g_dir_read_name(threads));) {
        g_autofree char *file = g_build_filename("task", thread, "comm", NULL);
        g_autofree char *name = wh_proc_file(pid, file, NULL, NULL);
        /* The first thread has the program's name, which may be whoheld itself. */
        if (name && g_str_has_prefix(name, "whoheld") && g_ascii_strtoll(thread, NULL, 10) != pid)
            return true;
    }
    return false;
}

static bool is_interpreter(pid_t pid)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/exe", pid);
    g_autofree char *program = g_file_read_link(link, NULL);
    return program &&
           g_regex_match_simple("[/-]python[\\d.]*[dt]*( \\(deleted\\))?$", program, 0, 0);
}

bool wh_census_take(const struct wh_roll *roll, const struct wh_proc *proc)
{
    if (wh_census_has_tracer(proc->pid)) {
        wh_roll_sign(roll, proc->pid, WH_OBSTACLE_NONE);
        return true;
    }
    if (wh_proc_age(proc) < SETTLED_S)
        return false;
    g_autofree char *maps = wh_proc_file(proc->pid, "maps", NULL, NULL);
    if (!maps || !(strstr(maps, "/" WH_PROVIDER_FILE) || is_interpreter(proc->pid)))
        return false;
    wh_roll_sign(roll, proc->pid,
                 strstr(maps, "/" WH_PRELOAD_FILE) ? WH_ABSENT_QUIET : WH_ABSENT_NOT_PRELOADED);
    return true;
}
