#include "cli/lttng/call.h"

#include "cli/clock.h"
#include "cli/error.h"

#include <errno.h>
#include <fcntl.h>
#include <lttng/lttng.h>
#include <poll.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

int wh_call_result(int code)
{
    return code == LTTNG_OK ? 0 : -code;
}

/* The answer is the reply and then the result. */
G_NORETURN static void answer(int to, wh_call_function *function, const void *argument)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* The library prints its own errors, in words that do not help. */
    int null = open("/dev/null", O_RDWR);
    for (int fd = 0; fd <= STDERR_FILENO && null >= 0; fd++)
        dup2(null, fd);

    GString *reply = g_string_new(NULL);
    int result = function(argument, reply);
    /* A daemon that dies in mid-command gives all sorts of errors. */
    if (result < 0 && result != -LTTNG_ERR_NO_SESSIOND && lttng_session_daemon_alive() == 0)
        result = -LTTNG_ERR_NO_SESSIOND;
    g_string_append_len(reply, (const char *)&result, sizeof result);
    _exit(write(to, reply->str, reply->len) < 0);
}

static bool read_in_time(unsigned seconds, int from, GString *into)
{
    gint64 deadline = wh_deadline_in(seconds);
    for (;;) {
        if (poll(&(struct pollfd){.fd = from, .events = POLLIN}, 1, wh_ms_until(deadline)) == 0)
            return false;
        char bytes[4096];
        ssize_t length = read(from, bytes, sizeof bytes);
        if (length <= 0)
            return true;
        g_string_append_len(into, bytes, length);
    }
}

static const char *explain(int result)
{
    switch (-result) {
    case LTTNG_ERR_NO_SESSIOND:
        return "the LTTng session daemon is gone";
    case LTTNG_ERR_NO_USTCONSUMERD:
        return "the LTTng consumer daemon has died";
    case LTTNG_ERR_SESS_NOT_FOUND:
        return "the LTTng session is gone: it was destroyed, or its daemon was restarted";
    case LTTNG_ERR_RELAYD_CONNECT_FAIL:
        return "the relay does not answer. Start lttng-relayd there, and check the host and ports";
    default:
        return lttng_strerror(result);
    }
}

bool wh_call_within(unsigned seconds, const char *goal, wh_call_function *function,
                    const void *argument, GString *reply, GError **error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return wh_fail(error, WH_CLI_FAILED, "cannot %s: %s.", goal, g_strerror(errno));
    pid_t child = fork();
    if (child == 0)
        answer(ends[1], function, argument);
    int fork_error = errno;
    close(ends[1]);

    g_autoptr(GString) received = g_string_new(NULL);
    bool in_time = read_in_time(seconds, ends[0], received);
    close(ends[0]);
    if (child < 0)
        return wh_fail(error, WH_CLI_FAILED, "cannot %s: %s.", goal, g_strerror(fork_error));
    if (!in_time)
        kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    if (!in_time)
        return wh_fail(error, WH_CLI_NO_ANSWER,
                       "cannot %s: the LTTng session daemon did not answer within %u s. If it "
                       "stays so, end lttng-sessiond; whoheld starts a new one.",
                       goal, seconds);

    int result = -LTTNG_ERR_FATAL;
    if (received->len >= sizeof result) {
        size_t length = received->len - sizeof result;
        memcpy(&result, received->str + length, sizeof result);
        if (reply)
            g_string_append_len(reply, received->str, (gssize)length);
    }
    return result >= 0 || wh_fail(error, WH_CLI_FAILED, "cannot %s: %s.", goal, explain(result));
}

bool wh_call(const char *goal, wh_call_function *function, const void *argument, GString *reply,
             GError **error)
{
    return wh_call_within(WH_CALL_DEADLINE_S, goal, function, argument, reply, error);
}
