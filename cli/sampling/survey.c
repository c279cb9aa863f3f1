#include "cli/sampling/survey.h"

#include "tracer/recorder/kernel.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum {
    MOST_DESCENDANTS = 256,
    MOST_DESCRIPTORS = 2048,
};

static const uint64_t STANDING_NS = 150 * WH_MILLISECOND_NS;

struct surveyed {
    struct wh_relative_event event;
    uint64_t read_ns; /* when `event` was */
    uint64_t turns;   /* how often it has had a core */
    char name[16];
    GArray *read_ends, *write_ends;
};

struct wh_surveyor {
    const struct wh_family *family;
    GHashTable *by_pid; /* struct surveyed */
    uint64_t now_ns;
};

static void free_surveyed(void *pointer)
{
    struct surveyed *surveyed = pointer;
    WH_UNREF(g_array, surveyed->read_ends, surveyed->write_ends);
    g_free(surveyed);
}

struct wh_surveyor *wh_surveyor_new(const struct wh_family *family)
{
    struct wh_surveyor surveyor = {
        family, .by_pid = g_hash_table_new_full(NULL, NULL, NULL, free_surveyed)};
    return g_memdup2(&surveyor, sizeof surveyor);
}

void wh_surveyor_free(struct wh_surveyor *surveyor)
{
    g_hash_table_unref(surveyor->by_pid);
    g_free(surveyor);
}

void wh_surveyor_begin(struct wh_surveyor *surveyor, uint64_t now_ns)
{
    g_autoptr(GHashTable) before = surveyor->by_pid;
    surveyor->by_pid = g_hash_table_new_full(NULL, NULL, NULL, free_surveyed);
    surveyor->now_ns = now_ns;
    WH_EACH_IN (const struct wh_proc, member, surveyor->family->members) {
        struct surveyed *surveyed = NULL;
        if (!g_hash_table_steal_extended(before, GINT_TO_POINTER(member->pid), NULL,
                                         (void **)&surveyed))
            surveyed = g_memdup2(&(struct surveyed){.read_ends = WH_ARRAY_OF(uint32_t),
                                                    .write_ends = WH_ARRAY_OF(uint32_t)},
                                 sizeof *surveyed);
        g_hash_table_insert(surveyor->by_pid, GINT_TO_POINTER(member->pid), surveyed);
        g_autofree char *text = wh_proc_file(member->pid, "schedstat", NULL, NULL);
        const char *last = text ? strrchr(text, ' ') : NULL;
        uint64_t turns = last ? g_ascii_strtoull(last, NULL, 10) : 0;
        if (!turns || turns != surveyed->turns)
            surveyed->event.still_since_ns = now_ns;
        surveyed->turns = turns;
    }
}

/* The inode of a pipe or a socket, else 0; -1 if the descriptor cannot be read. */
static int64_t channel_at(const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *target = g_file_read_link(path, &error);
    if (!target)
        return error->code == G_FILE_ERROR_NOENT ? 0 : -1;
    bool is_channel = g_str_has_prefix(target, "pipe:[") || g_str_has_prefix(target, "socket:[");
    return is_channel ? (uint32_t)g_ascii_strtoull(strchr(target, '[') + 1, NULL, 10) : 0;
}

static bool find_ends(struct surveyed *surveyed, pid_t pid)
{
    g_autofree char *folder = g_strdup_printf("/proc/%d/fd", pid);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    int count = 0;
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        int64_t inode = channel_at(path);
        struct stat link; /* whose permissions are the descriptor's mode */
        if (inode < 0 || ++count > MOST_DESCRIPTORS)
            return false;
        if (!inode || lstat(path, &link) != 0)
            continue;
        if (link.st_mode & S_IRUSR)
            g_array_append_vals(surveyed->read_ends, &(uint32_t){(uint32_t)inode}, 1);
        if (link.st_mode & S_IWUSR)
            g_array_append_vals(surveyed->write_ends, &(uint32_t){(uint32_t)inode}, 1);
    }
    return count > 0;
}

static void find_call(struct wh_relative_event *relative)
{
    g_autofree char *text = wh_proc_file((pid_t)relative->relative, "syscall", NULL, NULL);
    char *rest = text;
    long call = text ? strtol(text, &rest, 10) : 0;
    if (rest == text)
        return;
    int first = (int)strtoull(rest, &rest, 16), second = (int)strtoull(rest, NULL, 16);
    g_autofree char *path = g_strdup_printf("/proc/%u/fd/%d", relative->relative, first);
    bool reads = call == SYS_read || call == SYS_readv;
    if (reads || call == SYS_write || call == SYS_writev) {
        int64_t inode = channel_at(path);
        *(reads ? &relative->reading : &relative->writing) = (uint32_t)MAX(inode, 0);
    }
    relative->awaits_child = call == SYS_wait4 || call == SYS_waitid;
    if (relative->awaits_child)
        relative->child = (uint32_t)(call == SYS_wait4 ? MAX(first, 0)
                                     : first == P_PID  ? second
                                                       : 0);
}

/* NULL if it has ended. */
static const struct wh_relative_event *describe(struct wh_surveyor *surveyor, pid_t pid)
{
    struct surveyed *surveyed = g_hash_table_lookup(surveyor->by_pid, GINT_TO_POINTER(pid));
    struct wh_proc proc;
    if (surveyed && surveyed->read_ns == surveyor->now_ns)
        return &surveyed->event;
    if (!surveyed || !wh_proc_read(pid, &proc))
        return NULL;
    surveyed->read_ns = surveyor->now_ns;
    wh_kernel_process_name((uint32_t)pid, surveyed->name);
    GArray *reads = g_array_set_size(surveyed->read_ends, 0);
    GArray *writes = g_array_set_size(surveyed->write_ends, 0);
    bool has_ends = find_ends(surveyed, pid);
    surveyed->event = (struct wh_relative_event){(uint32_t)pid,
                                                 (uint32_t)proc.parent,
                                                 surveyed->name,
                                                 proc.threads,
                                                 .stopped = proc.stopped,
                                                 surveyed->event.still_since_ns,
                                                 .has_ends = has_ends,
                                                 {(void *)reads->data, reads->len},
                                                 {(void *)writes->data, writes->len}};
    find_call(&surveyed->event);
    return &surveyed->event;
}

GArray *wh_survey(struct wh_surveyor *surveyor, pid_t pid)
{
    GArray *events = WH_ARRAY_OF(struct wh_event);
    g_array_append_vals(events,
                        WH_EVENT_OF(survey, surveyor->now_ns, .listed_ns = surveyor->now_ns), 1);
    g_autoptr(GArray) pids = g_array_append_val(WH_ARRAY_OF(pid_t), pid);
    for (guint i = 0; i < MIN(pids->len, MOST_DESCENDANTS); i++) {
        pid_t parent = g_array_index(pids, pid_t, i);
        const struct wh_relative_event *relative = describe(surveyor, parent);
        if (relative)
            g_array_append_vals(events,
                                &(struct wh_event){WH_EVENT_relative, .relative = *relative}, 1);
        WH_EACH_IN (const struct wh_proc, member, surveyor->family->members)
            if (member->parent == parent)
                g_array_append_val(pids, member->pid);
    }
    g_array_index(events, struct wh_event, 0).survey.cut = pids->len > MOST_DESCENDANTS;
    return events;
}

/* An event loop watches a pair of sockets of its own, among all else. */
static bool leads_to_a_relative(const struct wh_live_syscall *call)
{
    enum wh_subject first = call->subjects[0].subject;
    bool found = first == WH_ON_CHILD || (first == WH_ON_SOCKET_PAIR && call->subject_count == 1);
    for (uint32_t i = 0; i < MIN(call->subject_count, WH_MOST_SUBJECTS); i++)
        found |= call->subjects[i].subject == WH_ON_PIPE;
    return found && call->untimed;
}

bool wh_depends_on_others(const struct wh_sampled *sampled)
{
    WH_EACH (const struct wh_sampled_actor, actor, sampled->actors) {
        const struct wh_sampled_wait *wait = &actor->wait;
        uint64_t since_ns =
            wait->instance ? (wait->instance->shared.inode && !wait->timed) ? wait->start_ns : 0
            : leads_to_a_relative(&actor->syscall) ? actor->syscall.start_ns
                                                   : 0;
        if (since_ns && since_ns + STANDING_NS <= sampled->now_ns)
            return true;
    }
    return false;
}
