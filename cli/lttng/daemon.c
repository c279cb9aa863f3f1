#include "cli/lttng/daemon.h"

#include "cli/error.h"
#include "cli/lttng/call.h"
#include "cli/lttng/launch.h"
#include "cli/process/preload.h"
#include "cli/process/proc.h"
#include "cli/runtime_folder.h"

#include <lttng/lttng.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

/* With a home that cannot exist, only the system's daemon can answer. */
#define NO_HOME "/dev/null"
#define LONGEST_SOCKET "/.lttng/ustconsumerd64/command"

enum {
    LONGEST_HOME = sizeof((struct sockaddr_un *)NULL)->sun_path - sizeof LONGEST_SOCKET,
};

static bool uses_system_daemon;

static int check_alive(const void *home, GString *reply G_GNUC_UNUSED)
{
    if (home)
        g_setenv("LTTNG_HOME", home, true);
    return lttng_session_daemon_alive() == 1 ? 0 : -LTTNG_ERR_NO_SESSIOND;
}

static bool choose_system_daemon(void)
{
    uses_system_daemon = getuid() == 0 || wh_call("reach LTTng", check_alive, NO_HOME, NULL, NULL);
    /* Otherwise calls would switch to the system's daemon if it started in mid-recording. */
    if (!uses_system_daemon)
        lttng_set_tracing_group("");
    return uses_system_daemon;
}

static bool is_alive(const char *home, GError **error)
{
    if (!uses_system_daemon)
        g_setenv("LTTNG_HOME", home, true);
    return wh_call("reach LTTng", check_alive, home, NULL, error);
}

static bool is_usable(const char *home)
{
    return home && g_path_is_absolute(home) && strlen(home) <= LONGEST_HOME;
}

static char *state_folder(void)
{
    return uses_system_daemon ? g_strdup("/var/run/lttng")
                              : g_build_filename(g_getenv("LTTNG_HOME"), ".lttng", NULL);
}

static bool ensure_in(const char *home, GError **error)
{
    g_autoptr(GError) absence = NULL;
    if (is_alive(home, &absence))
        return true;
    /* A second one would only queue up behind one that is stuck. */
    if (g_error_matches(absence, WH_CLI_ERROR, WH_CLI_NO_ANSWER)) {
        g_propagate_error(error, g_steal_pointer(&absence));
        return false;
    }
    g_autofree char *folder = state_folder();
    mkdir(folder, uses_system_daemon ? 0755 : 0700);
    if (access(folder, W_OK) != 0)
        return wh_fail(error, WH_CLI_FAILED,
                       "cannot start the LTTng session daemon: it must be able to write to %s.",
                       folder);
    return wh_launch_daemon(error);
}

const char *wh_daemon_home_in(char **environment)
{
    const char *home = g_environ_getenv(environment, "LTTNG_HOME");
    return home ? home : g_environ_getenv(environment, "HOME");
}

bool wh_daemon_find(const char *home)
{
    if (choose_system_daemon())
        return is_alive(NO_HOME, NULL);
    g_autofree char *first = g_strdup(home ? home : wh_daemon_home_in(environ));
    if (is_usable(first) && is_alive(first, NULL))
        return true;
    g_autofree char *spare = wh_runtime_folder(NULL);
    return spare && is_alive(spare, NULL);
}

bool wh_daemon_ensure(GError **error)
{
    if (choose_system_daemon())
        return ensure_in(NO_HOME, error);
    g_autofree char *home = g_strdup(wh_daemon_home_in(environ));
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
    if (choose_system_daemon())
        return ensure_in(NO_HOME, error);
    /* A process that sets its title overwrites the environment that /proc shows. */
    const char *theirs = wh_daemon_home_in(environment);
    g_autofree char *home = g_strdup(theirs ? theirs : wh_daemon_home_in(environ));
    if (is_usable(home) && (access(home, W_OK) == 0 || is_alive(home, NULL)))
        return ensure_in(home, error);
    return wh_fail(error, WH_CLI_FAILED,
                   "the process looks for its LTTng daemon in '%s', where none can run. Record it "
                   "as root, or restart it with LTTNG_HOME set to a writable folder whose absolute "
                   "path has at most %d bytes.",
                   home ? home : "", LONGEST_HOME);
}

bool wh_daemon_check(GError **error)
{
    return wh_call("go on recording", check_alive, NULL, NULL, error);
}

pid_t wh_daemon_pid(void)
{
    g_autofree char *folder = state_folder();
    g_autofree char *path = g_build_filename(folder, "lttng-sessiond.pid", NULL);
    g_autofree char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? (pid_t)g_ascii_strtoll(text, NULL, 10)
                                                        : 0;
}

bool wh_daemon_pauses_for_each_process(void)
{
    return WH_LTTNG_PAUSES_FOR_EACH_PROCESS &&
           !wh_proc_has_mapped(wh_daemon_pid(), "/" WH_CONSUMERD_FILE);
}

bool wh_daemon_is_systems(void)
{
    return uses_system_daemon;
}
