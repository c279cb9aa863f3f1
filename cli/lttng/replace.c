#include "cli/lttng/replace.h"

#include "analysis/model/each.h"
#include "cli/clock.h"
#include "cli/lttng/call.h"
#include "cli/lttng/health.h"
#include "cli/lttng/launch.h"
#include "cli/lttng/roster.h"

#include <lttng/lttng.h>
#include <unistd.h>

enum {
    START_S = 5,
};

static pid_t last_pid_in(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, "lttng-sessiond.pid", NULL);
    g_autofree char *text = NULL;
    g_file_get_contents(path, &text, NULL, NULL);
    return (pid_t)g_ascii_strtoll(text ?: "", NULL, 10);
}

static bool is_named(pid_t pid, const char *name)
{
    g_autofree char *line = wh_proc_file(pid, "comm", NULL, NULL);
    return line && g_str_equal(g_strchomp(line), name);
}

struct wh_proc wh_daemon_process_in(const char *folder)
{
    /* It may be stale, or of another pid namespace. */
    pid_t pid = last_pid_in(folder);
    struct wh_proc daemon;
    return is_named(pid, "lttng-sessiond") && wh_proc_read(pid, &daemon) ? daemon
                                                                         : (struct wh_proc){0};
}

/* The consumer of a daemon that crashed can wait for ever, and hold its buffers in /dev/shm. */
static void end_orphans(pid_t dead_daemon)
{
    struct wh_proc reused;
    if (dead_daemon <= 0 || wh_proc_read(dead_daemon, &reused))
        return;
    g_autoptr(GArray) pids = wh_proc_list();
    WH_EACH_IN (pid_t, pid, pids) {
        if (getsid(*pid) == dead_daemon && is_named(*pid, "lttng-consumerd"))
            kill(*pid, SIGKILL);
    }
}

static int name_sessions(const void *argument G_GNUC_UNUSED, GString *reply)
{
    struct lttng_session *sessions = NULL;
    int count = lttng_list_sessions(&sessions);
    for (int i = 0; i < count; i++)
        g_string_append_printf(reply, "%s\n", sessions[i].name);
    return count;
}

static bool is_lost(const char *session, const GArray *roster, enum wh_ailment ailment)
{
    for (guint i = 0; roster && i < roster->len; i++) {
        const struct wh_listed_session *listed =
            &g_array_index(roster, struct wh_listed_session, i);
        if (g_str_equal(listed->name, session))
            return listed->abandoned || ailment == WH_AILMENT_NO_CONSUMER;
    }
    return false;
}

/* Completes "whoheld leaves it alone, as ...". NULL if it may be ended. */
static char *reason_to_keep(pid_t daemon, enum wh_ailment ailment)
{
    g_autoptr(GString) names = g_string_new(NULL);
    /* Nobody can even stop a session on one that takes no commands, but by ending it. */
    if (!wh_call("list LTTng's sessions", name_sessions, NULL, names, NULL))
        return wh_launch_was_ours(daemon) ? NULL : g_strdup("others may have sessions on it");
    g_autoptr(GArray) roster = wh_roster_list(NULL);
    g_auto(GStrv) sessions = g_strsplit(names->str, "\n", 0);
    for (char **session = sessions; *session; session++) {
        if (**session && !is_lost(*session, roster, ailment))
            return g_strdup_printf("the session '%s' is on it", *session);
    }
    return NULL;
}

/* One that is starting or ending has no socket either, for a moment. */
static bool takes_commands(const char *folder, const struct wh_proc *daemon)
{
    g_autofree char *socket = g_build_filename(folder, "client-lttng-sessiond", NULL);
    for (gint64 end = wh_deadline_in(START_S); !g_file_test(socket, G_FILE_TEST_EXISTS);) {
        if (!wh_ms_until(end) || !wh_proc_is_alive(daemon))
            return false;
        g_usleep(10000);
    }
    return true;
}

bool wh_end_if_broken(const char *folder, char **remark)
{
    /* Found first, so that a replacement which another whoheld makes meanwhile is not ended. */
    struct wh_proc daemon = wh_daemon_process_in(folder);
    if (!daemon.pid) {
        end_orphans(last_pid_in(folder));
        return true;
    }
    enum wh_ailment ailment =
        takes_commands(folder, &daemon) ? wh_health_diagnose(folder) : WH_AILMENT_DEAF;
    if (ailment == WH_AILMENT_NONE || !wh_proc_is_alive(&daemon))
        return true;
    const char *trouble = ailment == WH_AILMENT_NO_CONSUMER
                              ? "has lost its consumer daemon"
                              : "takes in no more processes, as after running out of descriptors";
    g_autofree char *reason = reason_to_keep(daemon.pid, ailment);
    bool stays = wh_proc_is_alive(&daemon) && (reason || !wh_launch_end_daemon(&daemon));
    *remark = stays ? g_strdup_printf("an LTTng session daemon %s, and cannot record. whoheld "
                                      "leaves it alone, as %s. End it with 'kill %d'.",
                                      trouble, reason ?: "it is another user's", daemon.pid)
                    : g_strdup_printf("replaced an LTTng session daemon that %s.", trouble);
    return !stays;
}
