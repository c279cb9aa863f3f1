#include "outside/proc.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

char *wh_proc_file(pid_t pid, const char *file, gsize *length, GError **error)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, file);
    char *contents = NULL;
    return g_file_get_contents(path, &contents, length, error) ? contents : NULL;
}

bool wh_proc_read(pid_t pid, struct wh_proc *proc)
{
    /* Fields of proc_pid_stat(5), counted from the one after the name, which can hold anything. */
    enum {
        STATE = 0,
        PARENT = 1,
        FLAGS = 6,
        THREADS = 17,
        START = 19,
    };
    static const unsigned long PF_FORKNOEXEC = 0x40;
    g_autofree char *text = wh_proc_file(pid, "stat", NULL, NULL);
    const char *name_end = text ? strrchr(text, ')') : NULL;
    if (!name_end)
        return false;
    g_auto(GStrv) fields = g_strsplit(name_end + 2, " ", START + 2);
    if (g_strv_length(fields) <= START)
        return false;
    char state = fields[STATE][0];
    *proc = (struct wh_proc){
        .pid = pid,
        .parent = (pid_t)strtol(fields[PARENT], NULL, 10),
        .start = g_ascii_strtoull(fields[START], NULL, 10),
        .threads = (unsigned)strtoul(fields[THREADS], NULL, 10),
        .stopped = state == 'T' || state == 't',
        .is_fork = strtoul(fields[FLAGS], NULL, 10) & PF_FORKNOEXEC,
    };
    /* A process whose first thread has exited also shows as a zombie. */
    return (state != 'Z' && state != 'X') || proc->threads > 1;
}

bool wh_proc_is_alive(const struct wh_proc *proc)
{
    struct wh_proc now;
    return wh_proc_read(proc->pid, &now) && now.start == proc->start;
}

double wh_proc_age(const struct wh_proc *proc)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9 -
           (double)proc->start / (double)sysconf(_SC_CLK_TCK);
}

GStrv wh_proc_strings(pid_t pid, const char *file)
{
    gsize length = 0;
    g_autofree char *text = wh_proc_file(pid, file, &length, NULL);
    g_autoptr(GStrvBuilder) strings = g_strv_builder_new();
    for (gsize at = 0; text && at < length; at += strlen(text + at) + 1) {
        if (text[at])
            g_strv_builder_add(strings, text + at);
    }
    return g_strv_builder_end(strings);
}

const char *wh_proc_field(const char *status, const char *label)
{
    g_autofree char *start = g_strdup_printf("\n%s:", label);
    const char *line = status ? strstr(status, start) : NULL;
    return line ? line + strlen(start) : "";
}

pid_t wh_proc_inner_id(const char *status)
{
    long id = 0;
    for (char *rest = (char *)wh_proc_field(status, "NSpid"); *rest == '\t';)
        id = strtol(rest + 1, &rest, 10);
    return (pid_t)id;
}

pid_t wh_proc_process_of(pid_t thread)
{
    g_autofree char *status = wh_proc_file(thread, "status", NULL, NULL);
    return (pid_t)strtol(wh_proc_field(status, "Tgid"), NULL, 10);
}

bool wh_proc_has_mapped(pid_t pid, const char *file)
{
    g_autofree char *maps = wh_proc_file(pid, "maps", NULL, NULL);
    return maps && strstr(maps, file);
}

guint64 wh_proc_namespace(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/ns/pid", pid);
    struct stat status;
    return stat(path, &status) == 0 ? status.st_ino : 0;
}

GArray *wh_proc_list(void)
{
    GArray *pids = g_array_new(false, false, sizeof(pid_t));
    g_autoptr(GDir) folder = g_dir_open("/proc", 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        pid_t pid = (pid_t)strtol(name, NULL, 10);
        if (pid > 0)
            g_array_append_val(pids, pid);
    }
    return pids;
}

bool wh_proc_descends_from(pid_t pid, pid_t ancestor)
{
    for (struct wh_proc proc; pid != ancestor; pid = proc.parent) {
        if (!wh_proc_read(pid, &proc))
            return false;
    }
    return true;
}
