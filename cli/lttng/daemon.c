#include "cli/lttng/daemon.h"

#include "cli/clock.h"
#include "cli/error.h"
#include "cli/lttng/call.h"
#include "cli/lttng/health.h"
#include "cli/lttng/launch.h"
#include "cli/lttng/paths.h"
#include "cli/lttng/replace.h"
#include "cli/process/preload.h"
#include "cli/runtime_folder.h"
#include "outside/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <lttng/lttng.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

/* With a home that cannot exist, only the system's daemon can answer. */
#define NO_HOME "/dev/null"
#define LONGEST_SOCKET "/.lttng/ustconsumerd64/command"

enum {
    LONGEST_HOME = sizeof((struct sockaddr_un *)NULL)->sun_path - sizeof LONGEST_SOCKET,
    /* Whoever has the turn may have been stopped. */
    TURN_S = 3,
};

static bool uses_system_daemon;
static struct wh_proc chosen; /* all 0 if it cannot be seen from here */
static char *remark, *low_limit;

static int check_alive(const void *home, GString *reply G_GNUC_UNUSED)
{
    if (home)
        g_setenv("LTTNG_HOME", home, true);
    return lttng_session_daemon_alive() == 1 ? 0 : -LTTNG_ERR_NO_SESSIOND;
}

static bool choose_system_daemon(void)
{
    g_autofree char *folder = wh_paths_usual_rundir(NULL);
    uses_system_daemon =
        getuid() == 0 || (wh_call("reach LTTng", check_alive, NO_HOME, NULL, NULL) &&
                          wh_health_diagnose(folder) == WH_AILMENT_NONE);
    /* Otherwise calls would switch to the system's daemon if it started in mid-recording. */
    if (!uses_system_daemon)
        lttng_set_tracing_group("");
    return uses_system_daemon;
}

static void set_home(const char *home)
{
    if (home && !uses_system_daemon)
        g_setenv("LTTNG_HOME", home, true);
}

static bool is_alive(const char *home, GError **error)
{
    set_home(home);
    return wh_call("reach LTTng", check_alive, home, NULL, error);
}

static bool is_usable(const char *home)
{
    return home && g_path_is_absolute(home) && strlen(home) <= LONGEST_HOME;
}

char *wh_daemon_folder(void)
{
    if (wh_paths_rundir())
        return g_strdup(wh_paths_rundir());
    return wh_paths_usual_rundir(uses_system_daemon ? NULL : g_getenv("LTTNG_HOME"));
}

static bool launch_in(const char *folder, GError **error)
{
    if (wh_paths_rundir() && !wh_paths_prepare(error))
        return false;
    mkdir(folder, uses_system_daemon ? 0755 : 0700);
    if (access(folder, W_OK) != 0)
        return wh_fail(error, WH_CLI_FAILED,
                       "cannot start the LTTng session daemon: it must be able to write to %s.",
                       folder);
    return wh_launch_daemon(error);
}

/* `home` is NULL for a daemon that LTTNG_RUNDIR places. */
static bool ensure_in(const char *home, GError **error)
{
    set_home(home);
    g_autofree char *folder = wh_daemon_folder();
    if (!wh_end_if_broken(folder, &remark))
        return wh_fail(error, WH_CLI_FAILED, "%s", remark);
    g_autoptr(GError) absence = NULL;
    /* A second one would only queue up behind one that is stuck. */
    if (!is_alive(home, &absence) && absence->code == WH_CLI_NO_ANSWER) {
        g_propagate_error(error, g_steal_pointer(&absence));
        return false;
    }
    if (absence && !launch_in(folder, error))
        return false;
    chosen = wh_daemon_process_in(folder);
    low_limit = wh_health_explain_low_limit(chosen.pid);
    return home || wh_paths_check_listener(error);
}

bool wh_daemon_find(char **environment)
{
    if (wh_paths_follow_alike(environment) && is_alive(NULL, NULL))
        return true;
    wh_paths_forget();
    const char *home = wh_paths_home_in(environment);
    if (choose_system_daemon())
        return is_alive(NO_HOME, NULL);
    g_autofree char *first = g_strdup(home ? home : wh_paths_home_in(environ));
    if (is_usable(first) && is_alive(first, NULL))
        return true;
    g_autofree char *spare = wh_runtime_folder(NULL);
    return spare && is_alive(spare, NULL);
}

bool wh_daemon_ensure(GError **error)
{
    if (wh_paths_follow(NULL))
        return ensure_in(NULL, error);
    if (choose_system_daemon())
        return ensure_in(NO_HOME, error);
    g_autofree char *home = g_strdup(wh_paths_home_in(environ));
    g_autoptr(GError) failure = NULL;
    if (is_usable(home) && ensure_in(home, &failure))
        return true;
    if (g_error_matches(failure, WH_CLI_ERROR, WH_CLI_NO_ANSWER)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    g_autofree char *spare = wh_runtime_folder(error);
    return spare && ensure_in(spare, error);
}

bool wh_daemon_ensure_for(char **environment, GError **error)
{
    if (wh_paths_follow(environment))
        return ensure_in(NULL, error);
    if (choose_system_daemon())
        return ensure_in(NO_HOME, error);
    /* A process that sets its title overwrites the environment that /proc shows. */
    const char *theirs = wh_paths_home_in(environment);
    g_autofree char *home = g_strdup(theirs ? theirs : wh_paths_home_in(environ));
    if (is_usable(home) && (access(home, W_OK) == 0 || is_alive(home, NULL)))
        return ensure_in(home, error);
    return wh_fail(error, WH_CLI_FAILED,
                   "the process looks for its LTTng daemon in '%s', where none can run. Record it "
                   "as root, or restart it with LTTNG_HOME set to a writable folder whose absolute "
                   "path has at most %d bytes.",
                   home ? home : "", LONGEST_HOME);
}

int wh_daemon_take_turn(void)
{
    g_autofree char *folder = wh_daemon_folder();
    int turn = open(folder, O_RDONLY | O_CLOEXEC);
    gint64 end = wh_deadline_in(TURN_S);
    while (flock(turn, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK && wh_ms_until(end))
        g_usleep(1000);
    return turn;
}

const char *wh_daemon_remark(void)
{
    return remark;
}

bool wh_daemon_check(GError **error)
{
    g_autofree char *folder = wh_daemon_folder();
    /* One that is out of descriptors takes no more commands once it has failed to accept one. */
    bool is_gone = chosen.pid ? !wh_proc_is_alive(&chosen) : !is_alive(NULL, NULL);
    if (!is_gone && wh_health_has_consumer(folder))
        return true;
    return wh_fail(error, WH_CLI_FAILED, "the LTTng %s%s%s",
                   is_gone ? "session daemon is gone" : "consumer daemon has died",
                   low_limit ? ", perhaps for lack of descriptors. " : ".", low_limit ?: "");
}

bool wh_daemon_lacks_descriptors(void)
{
    return wh_health_lacks_descriptors(chosen.pid);
}

const char *wh_daemon_low_limit(void)
{
    return low_limit;
}

pid_t wh_daemon_pid(void)
{
    return chosen.pid;
}

bool wh_daemon_pauses_for_each_process(void)
{
    return !wh_proc_has_mapped(chosen.pid, "/" WH_CONSUMERD_FILE) && wh_launch_needs_short_pause();
}

bool wh_daemon_is_systems(void)
{
    return uses_system_daemon;
}
