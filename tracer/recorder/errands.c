#include "tracer/recorder/errands.h"

#include "tracer/base/futex.h"
#include "tracer/recorder/listeners.h"
#include "tracer/recorder/own_threads.h"

#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

static const uint64_t PATIENCE_NS = 2 * WH_SECOND;
/* Each event of a provider takes several calls in a row. */
static const uint64_t LINGER_NS = 10 * WH_MILLISECOND;

enum stage {
    IDLE,
    ASKED,
    TAKEN,
    DONE,
};

struct errand {
    long call;
    int socket;
    const struct msghdr *message;
    int flags;
    long result;
    int error;
};

/* There is one at a time, since LTTng holds its global lock meanwhile. */
static struct errand *errand;
static uint32_t stage;
static bool recorder_is_away;

static void set_stage(enum stage next)
{
    WH_STORE(stage, next);
    wh_wake_all(&stage);
}

void wh_errands_run(void)
{
    WH_STORE(recorder_is_away, false);
    while (WH_REPLACE(stage, &(uint32_t){ASKED}, TAKEN)) {
        errand->result = syscall(errand->call, errand->socket, errand->message, errand->flags);
        errand->error = errno;
        set_stage(DONE);
        if (wh_wait_while(&stage, DONE, LINGER_NS))
            wh_wait_while(&stage, IDLE, LINGER_NS);
    }
}

static ssize_t ask(struct errand wanted)
{
    wanted.result = -1;
    wanted.error = EPIPE;
    if (!WH_LOAD(recorder_is_away) && !wh_own_threads_obstacle()) {
        errand = &wanted;
        set_stage(ASKED);
        if (!wh_wait_while(&stage, ASKED, PATIENCE_NS) &&
            WH_REPLACE(stage, &(uint32_t){ASKED}, IDLE))
            WH_STORE(recorder_is_away, true);
        wh_wait_while(&stage, TAKEN, WH_NEVER);
        errand = NULL;
        set_stage(IDLE);
    }
    errno = wanted.error;
    return wanted.result;
}

static ssize_t send_own(int socket, const struct msghdr *message, int flags)
{
    if (wh_is_own_thread)
        return sendmsg(socket, message, flags);
    return ask(
        (struct errand){.call = SYS_sendmsg, .socket = socket, .message = message, .flags = flags});
}

static ssize_t receive_own(int socket, struct msghdr *message, int flags)
{
    if (wh_is_own_thread)
        return wh_listener_receive(socket, message, flags);
    return ask(
        (struct errand){.call = SYS_recvmsg, .socket = socket, .message = message, .flags = flags});
}

/* LTTng does this after a failure. */
static int shut_down_own(int socket, int how)
{
    return wh_is_own_thread ? shutdown(socket, how) : 0;
}

bool wh_errands_redirect(const struct wh_image *lttng)
{
    return wh_image_redirect(lttng, "sendmsg", send_own) &&
           wh_image_redirect(lttng, "recvmsg", receive_own) &&
           wh_image_redirect(lttng, "shutdown", shut_down_own);
}
