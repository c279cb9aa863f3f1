#include "cli/recording/target.h"

#include "cli/clock.h"
#include "cli/error.h"
#include "cli/lttng/daemon.h"
#include "cli/lttng/session.h"
#include "cli/process/preload.h"
#include "cli/recording/abandoned.h"
#include "cli/recording/census.h"
#include "probes/provider.h"

#include <string.h>

struct tracked {
    pid_t pid;
    gint64 first_seen, last_seen;
    gint64 next_census; /* WH_NEVER once it is on the roll */
};

enum {
    /* The daemon must first have saved the last events of a process that ended. */
    LINGER_US = 2 * G_USEC_PER_SEC,
    /* One that runs no Python is looked at ever more rarely, down to this. */
    RAREST_CENSUS_US = 2 * G_USEC_PER_SEC,
};

static pid_t first_with(const struct wh_family *family, const char *file)
{
    for (guint i = 0; i < family->members->len; i++) {
        pid_t pid = g_array_index(family->members, struct wh_proc, i).pid;
        if (wh_proc_has_mapped(pid, file))
            return pid;
    }
    return 0;
}

bool wh_target_is_to_be_sampled(pid_t pid)
{
    if (wh_settings.outside)
        return true;
    g_autoptr(wh_family) family = wh_family_new(wh_proc_process_of(pid), NULL);
    return !first_with(family, "/" WH_PRELOAD_FILE);
}

static bool inspect(struct wh_target *target, pid_t pid, GError **error)
{
    target->preloaded = first_with(target->family, "/" WH_PROVIDER_FILE)
                            ?: first_with(target->family, "/" WH_PRELOAD_FILE);
    if (!target->preloaded)
        return wh_fail(error, WH_CLI_FAILED, "process %d has ended, or lost the preload.", pid);
    struct wh_proc proc;
    if (wh_proc_read(target->preloaded, &proc) && proc.stopped)
        return wh_fail(error, WH_CLI_FAILED,
                       "process %d is stopped, and so is the tracer in it. Leave any debugger, or "
                       "continue it: kill -CONT %d",
                       proc.pid, proc.pid);
    return wh_preload_check_same_lttng(target->preloaded, error);
}

struct wh_target *wh_target_find(pid_t pid, GError **error)
{
    struct wh_target *target = g_new0(struct wh_target, 1);
    /* top -H and htop show thread ids. */
    target->pid = wh_proc_process_of(pid);
    target->family = wh_family_new(target->pid, NULL);
    target->tracked = g_array_new(false, false, sizeof(struct tracked));
    if (inspect(target, pid, error))
        return target;
    wh_target_free(target);
    return NULL;
}

bool wh_target_prepare_daemon(const struct wh_target *target, GError **error)
{
    g_auto(GStrv) environment = wh_proc_strings(target->preloaded, "environ");
    return wh_daemon_ensure_for(environment, error) && wh_clear_abandoned(error);
}

static struct tracked *find_tracked(const struct wh_target *target, pid_t pid)
{
    for (guint i = 0; i < target->tracked->len; i++) {
        if (g_array_index(target->tracked, struct tracked, i).pid == pid)
            return &g_array_index(target->tracked, struct tracked, i);
    }
    return NULL;
}

static void take_census(struct tracked *tracked, const struct wh_proc *proc,
                        const struct wh_roll *roll)
{
    gint64 now = tracked->last_seen;
    if (now >= tracked->next_census)
        tracked->next_census = wh_census_take(roll, proc)
                                   ? WH_NEVER
                                   : now + MIN((now - tracked->first_seen) / 4, RAREST_CENSUS_US);
}

static bool follow(struct wh_target *target, const struct wh_capture *capture, GError **error)
{
    wh_family_update(target->family);
    g_autoptr(GArray) added = g_array_new(false, false, sizeof(pid_t));
    gint64 now = g_get_monotonic_time();
    for (guint i = 0; i < target->family->members->len; i++) {
        const struct wh_proc *proc = &g_array_index(target->family->members, struct wh_proc, i);
        if (!find_tracked(target, proc->pid)) {
            g_array_append_vals(target->tracked, &(struct tracked){proc->pid, now, now, now}, 1);
            g_array_append_vals(added, &proc->pid, 1);
        }
        struct tracked *tracked = find_tracked(target, proc->pid);
        tracked->last_seen = now;
        take_census(tracked, proc, &capture->roll);
    }

    g_autoptr(GArray) removed = g_array_new(false, false, sizeof(pid_t));
    for (guint i = target->tracked->len; i-- > 0;) {
        struct tracked tracked = g_array_index(target->tracked, struct tracked, i);
        if (now - tracked.last_seen > LINGER_US) {
            g_array_append_val(removed, tracked.pid);
            g_array_remove_index_fast(target->tracked, i);
        }
    }
    return added->len + removed->len == 0 ||
           wh_session_track(capture->session, added, removed, error);
}

bool wh_target_tend(struct wh_target *target, struct wh_capture *capture)
{
    g_autoptr(GError) error = NULL;
    if (!follow(target, capture, &error))
        wh_capture_cut_off(capture, error);
    wh_capture_tend(capture);
    return wh_capture_is_on(capture) && target->family->members->len > 0;
}

bool wh_target_is_connecting(const struct wh_target *target)
{
    /* A buffer is named after its consumer, a daemon's child. A process can have two daemons. */
    static const char buffer[] = "/shm-ust-consumer-";
    g_autofree char *maps = wh_proc_file(target->preloaded, "maps", NULL, NULL);
    if (!maps || !strstr(maps, "/" WH_PROVIDER_FILE) || !wh_census_has_tracer(target->preloaded))
        return false;
    pid_t daemon = wh_daemon_pid();
    for (const char *at = maps; (at = strstr(at, buffer));) {
        at += strlen(buffer);
        /* A consumer that cannot be seen from here may well be the right one. */
        struct wh_proc consumer;
        if (!wh_proc_read((pid_t)g_ascii_strtoll(at, NULL, 10), &consumer) || !daemon ||
            consumer.parent == daemon)
            return false;
    }
    return true;
}

void wh_target_free(struct wh_target *target)
{
    wh_family_free(target->family);
    g_array_unref(target->tracked);
    g_free(target);
}
