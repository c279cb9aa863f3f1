#include "cli/lttng/health.h"

#include "cli/lttng/call.h"

#include <lttng/lttng.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    /* The thread that answers has no other work. */
    ANSWER_S = 2,
    /* The consumer's descriptors: when idle, for each process, and for each of its CPUs. */
    IDLE_DESCRIPTORS = 32,
    PROCESS_DESCRIPTORS = 12,
    CPU_DESCRIPTORS = 4,
    MANY_PROCESSES = 200,
};

static bool has_file(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static int name_failed_threads(const void *argument G_GNUC_UNUSED, GString *reply)
{
    struct lttng_health *health = lttng_health_create_sessiond();
    if (lttng_health_query(health) != 0)
        return -LTTNG_ERR_UNK;
    for (int i = 0; i < lttng_health_get_nr_threads(health); i++) {
        const struct lttng_health_thread *thread = lttng_health_get_thread(health, (unsigned)i);
        if (lttng_health_thread_state(thread) != 0)
            g_string_append_printf(reply, "%s\n", lttng_health_thread_name(thread));
    }
    return 0;
}

/* A thread of the daemon that fails takes its sockets with it. One that is only slow does not. */
static bool has_consumers_socket(const char *folder)
{
    return has_file(folder, "ustconsumerd64/error");
}

enum wh_ailment wh_health_diagnose(const char *folder)
{
    g_autoptr(GString) failed = g_string_new(NULL);
    bool answered =
        wh_call_within(ANSWER_S, "check LTTng", name_failed_threads, NULL, failed, NULL);
    bool cannot_tell = !answered && !has_file(folder, "sessiond-health");
    if (!has_consumers_socket(folder) && (cannot_tell || strstr(failed->str, "consumer")))
        return WH_AILMENT_NO_CONSUMER;
    return cannot_tell || strstr(failed->str, "application") ? WH_AILMENT_DEAF : WH_AILMENT_NONE;
}

bool wh_health_has_consumer(const char *folder)
{
    return has_consumers_socket(folder) || wh_health_diagnose(folder) != WH_AILMENT_NO_CONSUMER;
}

static rlim_t descriptor_limit(pid_t pid)
{
    struct rlimit limit;
    return pid && prlimit(pid, RLIMIT_NOFILE, NULL, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

static rlim_t descriptors_of_a_process(void)
{
    return PROCESS_DESCRIPTORS + CPU_DESCRIPTORS * (rlim_t)sysconf(_SC_NPROCESSORS_CONF);
}

static bool is_near_limit(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/fd", pid);
    g_autoptr(GDir) descriptors = g_dir_open(path, 0, NULL);
    rlim_t count = 0;
    while (descriptors && g_dir_read_name(descriptors))
        count++;
    return count + descriptors_of_a_process() > descriptor_limit(pid);
}

bool wh_health_lacks_descriptors(pid_t daemon)
{
    if (descriptor_limit(daemon) == RLIM_INFINITY)
        return false;
    bool lacks = is_near_limit(daemon);
    g_autofree char *path = g_strdup_printf("/proc/%d/task", daemon);
    g_autoptr(GDir) threads = g_dir_open(path, 0, NULL);
    for (const char *thread; threads && !lacks && (thread = g_dir_read_name(threads));) {
        g_autofree char *file = g_strdup_printf("task/%s/children", thread);
        g_autofree char *children = wh_proc_file(daemon, file, NULL, NULL);
        char *rest = children;
        for (pid_t child; rest && (child = (pid_t)g_ascii_strtoll(rest, &rest, 10));)
            lacks |= is_near_limit(child);
    }
    return lacks;
}

char *wh_health_explain_low_limit(pid_t daemon)
{
    uintmax_t limit = descriptor_limit(daemon);
    uintmax_t processes = (limit - MIN(limit, IDLE_DESCRIPTORS)) / descriptors_of_a_process();
    if (processes >= MANY_PROCESSES)
        return NULL;
    return g_strdup_printf("LTTng's daemons may open %ju file descriptors each, which is enough to "
                           "record about %ju processes at once. Raise the hard limit (ulimit -Hn), "
                           "and end lttng-sessiond; whoheld starts a new one.",
                           limit, processes);
}
