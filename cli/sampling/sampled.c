/* A process that is sampled, and what /proc tells of it as a whole. */
#include "cli/sampling/sampled.h"

#include "outside/proc.h"
#include "probes/command_line.h"
#include "tracer/recorder/kernel.h"

#include <sched.h>
#include <signal.h>
#include <unistd.h>

static GPtrArray *read_arguments(pid_t pid, bool verbatim)
{
    gsize size = 0;
    g_autofree char *words = wh_proc_file(pid, "cmdline", &size, NULL);
    /* A title may lack its NUL, which wh_proc_file() adds. */
    size += size && words[size - 1];
    if (!verbatim)
        size = wh_cut_command_line(words, size);
    GPtrArray *argv = g_ptr_array_new_with_free_func(g_free);
    for (char *word = words; size && word < words + size; word = wh_word_after(word))
        if (*word)
            g_ptr_array_add(argv, g_strdup(word));
    return argv;
}

static char *read_link(pid_t pid, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
    return g_file_read_link(path, NULL);
}

/* Where its files are found from here, if it has another root, as in a container; else NULL. */
static char *find_root(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/root", pid);
    g_autofree char *mounts = read_link(pid, "ns/mnt"), *own = read_link(getpid(), "ns/mnt");
    g_autofree char *root = read_link(pid, "root");
    return g_strcmp0(mounts, own) == 0 && g_strcmp0(root, "/") == 0 ? NULL : g_steal_pointer(&path);
}

static uint64_t signals_in(const char *status, const char *label)
{
    return g_ascii_strtoull(wh_proc_field(status, label), NULL, 16);
}

static struct wh_load_event read_load(struct wh_sampled *sampled, const cpu_set_t *cpus)
{
    pid_t pid = (pid_t)sampled->origin.pid;
    struct wh_sampled_load before = sampled->load, *now = &sampled->load;
    g_autofree char *groups = g_strdup_printf("/proc/%d/cgroup", pid);
    struct wh_quota quota = wh_quota_read(groups, "/sys/fs/cgroup");
    uint64_t throttled_ns = wh_quota_advance(&now->quota, quota);
    clockid_t clock;
    now->at_ns = wh_read_clock(CLOCK_MONOTONIC);
    now->cpu_ns = clock_getcpuclockid(pid, &clock) == 0 ? wh_read_clock(clock) : before.cpu_ns;
    now->busy_ns = wh_kernel_busy_ns(cpus);
    uint32_t count = (uint32_t)CPU_COUNT(cpus);
    bool is_comparable = before.at_ns && count == sampled->process.cpus;
    return (struct wh_load_event){now->at_ns - before.at_ns,
                                  count,
                                  wh_minus(now->cpu_ns, before.cpu_ns),
                                  is_comparable ? wh_minus(now->busy_ns, before.busy_ns) : 0,
                                  quota.millicores,
                                  throttled_ns};
}

struct wh_load_event wh_sampled_refresh(struct wh_sampled *sampled)
{
    pid_t pid = (pid_t)sampled->origin.pid;
    g_autofree char *status = wh_proc_file(pid, "status", NULL, NULL);
    uint64_t handled = signals_in(status, "SigCgt") | signals_in(status, "SigIgn");
    sampled->process.catches_term |= handled >> (SIGTERM - 1) & 1;
    cpu_set_t cpus;
    if (sched_getaffinity(pid, sizeof cpus, &cpus) != 0)
        return (struct wh_load_event){0};
    struct wh_load_event load = read_load(sampled, &cpus);
    sampled->process.cpus = load.cpus;
    return load;
}

static void describe_birth(struct wh_sampled *sampled, const struct wh_sampled *parent)
{
    struct wh_proc proc;
    if (!wh_proc_read((pid_t)sampled->origin.pid, &proc))
        return;
    /* The kernel rounds a start down to its tick, and no interpreter starts within one. */
    double age_s = MAX(wh_proc_age(&proc) - 1.0 / (double)sysconf(_SC_CLK_TCK), 0);
    sampled->process.start_ns =
        wh_minus(wh_read_clock(CLOCK_MONOTONIC), (uint64_t)(age_s * 1e9)) ?: 1;
    sampled->process.parent_pid = (uint32_t)proc.parent;
    if (proc.is_fork)
        sampled->process.forked_from = parent ? parent->origin.process : 1;
}

struct wh_sampled *wh_sampled_new(struct wh_outside *outside, const struct wh_sampled *parent,
                                  bool verbatim, const struct wh_sink *sink)
{
    const struct wh_outside_facts *facts = wh_outside_facts(outside);
    struct wh_sampled *sampled = g_new(struct wh_sampled, 1);
    *sampled = (struct wh_sampled){
        .outside = outside,
        .sink = sink,
        .origin = {.pid = (uint32_t)facts->pid, .process = g_random_int() | 2},
        .process = {.host = g_get_host_name(),
                    .directory = read_link(facts->pid, "cwd"),
                    .python = facts->python,
                    .free_threaded = facts->free_threaded,
                    .from_outside = true,
                    .root = find_root(facts->pid)},
        .argv = read_arguments(facts->pid, verbatim),
        .actors = g_ptr_array_new_with_free_func(wh_actor_free),
        .threads = g_hash_table_new(NULL, NULL),
        .tasks = g_hash_table_new(NULL, NULL),
        .holds = g_ptr_array_new_with_free_func(g_free),
    };
    wh_records_init(sampled);
    describe_birth(sampled, parent);
    return sampled;
}

void wh_sampled_free(struct wh_sampled *sampled)
{
    WH_UNREF(g_ptr_array, sampled->argv, sampled->actors, sampled->holds);
    WH_UNREF(g_array, sampled->tallies, sampled->examples);
    WH_UNREF(g_hash_table, sampled->threads, sampled->tasks, sampled->instances, sampled->resources,
             sampled->tally_rows, sampled->defined_stacks, sampled->defined_functions,
             sampled->named_stacks);
    g_string_chunk_free(sampled->texts);
    g_free((char *)sampled->process.directory);
    g_free((char *)sampled->process.root);
    wh_outside_free(sampled->outside);
    g_free(sampled);
}
