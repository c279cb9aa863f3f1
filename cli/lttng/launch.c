#include "cli/lttng/launch.h"

#include "cli/error.h"
#include "cli/lttng/call.h"
#include "cli/process/preload.h"

#include <lttng/lttng.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

struct launch {
    const char *program;
    const char *preload; /* or NULL */
};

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
    /* Not --daemonize, which closes every possible descriptor: a billion in some containers. */
    if (chdir("/") == 0)
        execl(launch->program, "lttng-sessiond", "--sig-parent", "--quiet", NULL);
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

bool wh_launch_daemon(GError **error)
{
    g_autofree char *program = g_find_program_in_path("lttng-sessiond");
    if (!program)
        return wh_fail(error, WH_CLI_FAILED,
                       "LTTng's lttng-sessiond is not on the PATH. Install it: "
                       "sudo apt install lttng-tools");
    g_autofree char *preload =
        WH_LTTNG_PAUSES_FOR_EACH_PROCESS ? wh_preload_path(WH_CONSUMERD_FILE, NULL) : NULL;
    return wh_call("start the daemon", spawn_daemon, &(struct launch){program, preload}, NULL,
                   NULL) ||
           wh_fail(error, WH_CLI_FAILED,
                   "the LTTng session daemon did not start. Run lttng-sessiond to see why.");
}
