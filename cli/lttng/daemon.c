#include "cli/lttng/daemon.h"

#include "cli/error.h"
#include "cli/lttng/call.h"
#include "cli/runtime_folder.h"

#include <lttng/lttng.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#define LONGEST_SOCKET "/.lttng/ustconsumerd64/command"

enum {
    LONGEST_HOME = sizeof((struct sockaddr_un *)NULL)->sun_path - sizeof LONGEST_SOCKET,
};

static bool is_systems;

static int check_alive(const void *home, GString *reply G_GNUC_UNUSED)
{
    if (home)
        g_setenv("LTTNG_HOME", home, true);
    return lttng_session_daemon_alive() == 1 ? 0 : -LTTNG_ERR_NO_SESSIOND;
}

static bool use_systems(void)
{
    /* With a home that cannot exist, only the system's daemon can answer. */
    is_systems = getuid() == 0 || wh_call("find the daemon", check_alive, "/dev/null", NULL, NULL);
    /* Otherwise calls would switch to the system's daemon if it started in mid-recording. */
    if (!is_systems)
        lttng_set_tracing_group("");
    return is_systems;
}

static bool is_alive(const char *home)
{
    if (!is_systems)
        g_setenv("LTTNG_HOME", home, true);
    return wh_call("find the daemon", check_alive, home, NULL, NULL);
}

static bool is_usable(const char *home)
{
    return home && g_path_is_absolute(home) && strlen(home) <= LONGEST_HOME;
}

/* It outlives this command and serves others, so it inherits as little as it can. */
G_NORETURN static void become_daemon(const char *program)
{
    setsid();
    umask(022);
    closefrom(STDERR_FILENO + 1);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    static const int resources[] = {RLIMIT_NOFILE, RLIMIT_FSIZE, RLIMIT_CPU};
    for (size_t i = 0; i < G_N_ELEMENTS(resources); i++) {
        struct rlimit limit;
        getrlimit(resources[i], &limit);
        limit.rlim_cur = limit.rlim_max;
        setrlimit(resources[i], &limit);
    }
    g_unsetenv("LD_PRELOAD");
    g_unsetenv("WHOHELD_RUN");
    /* Not --daemonize, which closes every possible descriptor: a billion in some containers. */
    if (chdir("/") == 0)
        execl(program, "lttng-sessiond", "--sig-parent", "--quiet", NULL);
    _exit(1);
}

static int spawn_daemon(const void *program, GString *reply G_GNUC_UNUSED)
{
    sigset_t ready_or_dead;
    sigemptyset(&ready_or_dead);
    sigaddset(&ready_or_dead, SIGUSR1);
    sigaddset(&ready_or_dead, SIGCHLD);
    sigprocmask(SIG_BLOCK, &ready_or_dead, NULL);
    signal(SIGCHLD, SIG_DFL);
    pid_t daemon = fork();
    if (daemon == 0)
        become_daemon(program);
    if (daemon > 0 && sigwaitinfo(&ready_or_dead, NULL) == SIGUSR1)
        return 0;
    /* It gives way to one that another whoheld started a moment earlier. */
    for (int attempt = 0; attempt < 100; attempt++) {
        if (lttng_session_daemon_alive() == 1)
            return 0;
        g_usleep(10000);
    }
    return -LTTNG_ERR_NO_SESSIOND;
}

static bool ensure_in(const char *home, GError **error)
{
    if (is_alive(home))
        return true;
    g_autofree char *program = g_find_program_in_path("lttng-sessiond");
    if (!program)
        return wh_fail(error, WH_CLI_FAILED,
                       "LTTng's lttng-sessiond is not on the PATH. Install it: "
                       "sudo apt install lttng-tools");
    g_autofree char *folder =
        is_systems ? g_strdup("/var/run/lttng") : g_build_filename(home, ".lttng", NULL);
    mkdir(folder, is_systems ? 0755 : 0700);
    if (access(folder, W_OK) != 0)
        return wh_fail(error, WH_CLI_FAILED,
                       "cannot start the LTTng session daemon: it must be able to write to %s.",
                       folder);
    return wh_call("start the daemon", spawn_daemon, program, NULL, NULL) ||
           wh_fail(error, WH_CLI_FAILED,
                   "the LTTng session daemon did not start. Run lttng-sessiond to see why.");
}

const char *wh_daemon_home_in(char **environment)
{
    const char *home = g_environ_getenv(environment, "LTTNG_HOME");
    return home ? home : g_environ_getenv(environment, "HOME");
}

bool wh_daemon_find(const char *home)
{
    if (use_systems())
        return is_alive("/dev/null");
    g_autofree char *first = g_strdup(home ? home : wh_daemon_home_in(environ));
    if (is_usable(first) && is_alive(first))
        return true;
    g_autofree char *spare = wh_runtime_folder(NULL);
    return spare && is_alive(spare);
}

bool wh_daemon_ensure(GError **error)
{
    if (use_systems())
        return ensure_in("/dev/null", error);
    g_autofree char *home = g_strdup(wh_daemon_home_in(environ));
    if (is_usable(home) && ensure_in(home, NULL))
        return true;
    g_autofree char *spare = wh_runtime_folder(error);
    return spare && ensure_in(spare, error);
}

bool wh_daemon_ensure_for(char **environment, GError **error)
{
    if (use_systems())
        return ensure_in("/dev/null", error);
    /* A process that sets its title overwrites the environment that /proc shows. */
    const char *theirs = wh_daemon_home_in(environment);
    g_autofree char *home = g_strdup(theirs ? theirs : wh_daemon_home_in(environ));
    if (is_usable(home) && (is_alive(home) || access(home, W_OK) == 0))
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

bool wh_daemon_is_systems(void)
{
    return is_systems;
}
