#include "cli/process/errand.h"

#include "analysis/output/json.h"
#include "cli/clock.h"
#include "cli/error.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    POLL_US = 5000
};

G_NORETURN static void run_errand(pid_t parent, int to, wh_errand_function *function,
                                  void *argument)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(1);
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    int null = open("/dev/null", O_RDWR);
    for (int fd = 0; fd <= STDERR_FILENO && null >= 0; fd++)
        dup2(null, fd);

    GError *error = NULL;
    json_t *answer = function(argument, &error) ?: wh_json_text(error->message);
    FILE *stream = fdopen(to, "w");
    _exit(!stream || json_dumpf(answer, stream, JSON_COMPACT | JSON_ENCODE_ANY) || fflush(stream));
}

bool wh_errand_start(struct wh_errand *errand, wh_errand_function *function, void *argument,
                     GError **error)
{
    pid_t parent = getpid();
    int answer = memfd_create("answer", MFD_CLOEXEC);
    pid_t child = answer < 0 ? -1 : fork();
    if (child == 0)
        run_errand(parent, answer, function, argument);
    if (child > 0) {
        *errand = (struct wh_errand){child, answer};
        return true;
    }
    g_set_error(error, WH_CLI_ERROR, WH_CLI_FAILED, "cannot start a process: %s.",
                g_strerror(errno));
    if (answer >= 0)
        close(answer);
    return false;
}

/* `whoheld run` reaps any child, so one that is not found has ended too. */
static bool is_under_way(const struct wh_errand *errand)
{
    return errand->pid && waitpid(errand->pid, NULL, WNOHANG) == 0;
}

static void take_answer(struct wh_errand *errand, json_t **answer, GError **error)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(errand->answer, false, NULL);
    json_auto_t *given = file ? json_loadb(g_mapped_file_get_contents(file),
                                           g_mapped_file_get_length(file), JSON_DECODE_ANY, NULL)
                              : NULL;
    close(errand->answer);
    errand->pid = 0;
    if (json_is_object(given))
        *answer = json_incref(given);
    else
        g_set_error_literal(error, WH_CLI_ERROR, WH_CLI_FAILED,
                            json_string_value(given) ?: "a process of whoheld's was killed.");
}

bool wh_errand_has_ended(struct wh_errand *errand, json_t **answer, GError **error)
{
    if (!errand->pid || is_under_way(errand))
        return false;
    take_answer(errand, answer, error);
    return true;
}

bool wh_errand_await(struct wh_errand *errand, double seconds, json_t **answer, GError **error)
{
    if (!errand->pid)
        return false;
    for (gint64 deadline = wh_deadline_in(seconds); is_under_way(errand); g_usleep(POLL_US)) {
        if (wh_ms_until(deadline) == 0)
            kill(errand->pid, SIGKILL);
    }
    take_answer(errand, answer, error);
    return true;
}

void wh_errand_cancel(struct wh_errand *errand)
{
    json_auto_t *answer = NULL;
    wh_errand_await(errand, 0, &answer, NULL);
}
