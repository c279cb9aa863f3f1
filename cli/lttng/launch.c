#include "cli/lttng/launch.h"

#include "cli/carried.h"
#include "cli/clock.h"
#include "cli/error.h"
#include "cli/lttng/call.h"
#include "cli/process/family.h"
#include "cli/process/preload.h"

#include <lttng/lttng.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PATIENCE_TO_END_S = 3,
};

#define DAEMON "lttng-sessiond"

static const char *const *command(void)
{
    /* Not --daemonize, which closes every possible descriptor: a billion in some containers. */
    static const char *const systems[] = {DAEMON, "--sig-parent", "--quiet", NULL};
    /* LTTng's kernel modules are left to the system's daemon. */
    static const char *const carried[] = {DAEMON, "--sig-parent", "--quiet", "--no-kernel", NULL};
    return wh_carried_folder() ? carried : systems;
}

struct launch {
    const char *program;
    const char *preload; /* or NULL */
};

static char *find_program(void)
{
    return wh_carried_folder() ? g_build_filename(wh_carried_folder(), DAEMON, NULL)
                               : g_find_program_in_path(DAEMON);
}

/* The places that were compiled into it are those of the system that built the wheel. */
static void point_at_carried_parts(const char *folder)
{
    g_autofree char *consumer = g_build_filename(folder, "lttng-consumerd", NULL);
    g_setenv("LTTNG_CONSUMERD64_BIN", consumer, true);
    g_setenv("LTTNG_SESSION_CONFIG_XSD_PATH", folder, true);
}

/* It outlives this command and serves others, so it inherits as little as it can. */
G_NORETURN static void become_daemon(const struct launch *launch)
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
    if (launch->preload)
        g_setenv("LD_PRELOAD", launch->preload, true);
    g_unsetenv("WHOHELD_RUN");
    if (wh_carried_folder())
        point_at_carried_parts(wh_carried_folder());
    if (chdir("/") == 0)
        execv(launch->program, (char **)command());
    _exit(1);
}

static int spawn_daemon(const void *launch, GString *reply G_GNUC_UNUSED)
{
    sigset_t ready_or_dead;
    sigemptyset(&ready_or_dead);
    sigaddset(&ready_or_dead, SIGUSR1);
    sigaddset(&ready_or_dead, SIGCHLD);
    sigprocmask(SIG_BLOCK, &ready_or_dead, NULL);
    signal(SIGCHLD, SIG_DFL);
    pid_t daemon = fork();
    if (daemon == 0)
        become_daemon(launch);
    if (daemon < 0)
        return -LTTNG_ERR_NO_SESSIOND;
    struct timespec patience = {.tv_sec = WH_CALL_DEADLINE_S - 2};
    if (sigtimedwait(&ready_or_dead, NULL, &patience) == SIGUSR1)
        return 0;
    kill(daemon, SIGKILL); /* it is dead already, or stuck */
    /* It gives way to one that another whoheld started a moment earlier. */
    for (int attempt = 0; attempt < 100; attempt++) {
        if (lttng_session_daemon_alive() == 1)
            return 0;
        g_usleep(10000);
    }
    return -LTTNG_ERR_NO_SESSIOND;
}

bool wh_launch_needs_short_pause(void)
{
    g_auto(GStrv) environment = g_environ_unsetenv(g_get_environ(), "LD_PRELOAD");
    g_autofree char *version = NULL;
    g_autofree char *program = find_program();
    if (program)
        g_spawn_sync(NULL, (char *[]){program, "--version", NULL}, environment,
                     G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &version, NULL, NULL, NULL);
    return version && g_regex_match_simple("^2\\.13\\.([0-9]|10)\\b", version, 0, 0);
}

bool wh_launch_daemon(GError **error)
{
    g_autofree char *program = find_program();
    if (!program)
        return wh_fail(error, WH_CLI_FAILED,
                       "LTTng's lttng-sessiond is not on the PATH. Install it: "
                       "sudo apt install lttng-tools");
    g_autofree char *preload =
        wh_launch_needs_short_pause() ? wh_preload_path(WH_CONSUMERD_FILE, NULL) : NULL;
    return wh_call("start the daemon", spawn_daemon, &(struct launch){program, preload}, NULL,
                   NULL) ||
           wh_fail(error, WH_CLI_FAILED,
                   "the LTTng session daemon did not start. Run %s to see why.",
                   wh_carried_folder() ? program : DAEMON);
}

bool wh_launch_was_ours(pid_t daemon)
{
    g_auto(GStrv) words = wh_proc_strings(daemon, "cmdline");
    return g_strv_equal((const char *const *)words, command());
}

static bool ends_of(int signal, const GArray *processes)
{
    bool any_alive = true;
    for (gint64 end = wh_deadline_in(PATIENCE_TO_END_S); any_alive && wh_ms_until(end) > 0;) {
        any_alive = false;
        for (guint i = 0; i < processes->len; i++) {
            const struct wh_proc *process = &g_array_index(processes, struct wh_proc, i);
            if (!wh_proc_is_alive(process))
                continue;
            any_alive = true;
            if (signal)
                kill(process->pid, signal);
        }
        g_usleep(10000);
    }
    return !any_alive;
}

bool wh_launch_end_daemon(const struct wh_proc *daemon)
{
    /* Its helpers hold its lock too. */
    g_autoptr(wh_family) family = wh_family_new(daemon->pid, NULL);
    if (wh_proc_is_alive(daemon) && kill(daemon->pid, SIGTERM) != 0)
        return false;
    return ends_of(0, family->members) || ends_of(SIGKILL, family->members);
}
