#include "tracer/recorder/errands.h"

#include "tracer/recorder/own_threads.h"

#include <linux/futex.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static const struct timespec PATIENCE = {.tv_sec = 2};
/* Each event of a provider takes several calls in a row. */
static const struct timespec LINGER = {.tv_nsec = 10 * WH_MILLISECOND};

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
    syscall(SYS_futex, &stage, FUTEX_WAKE_PRIVATE, 1);
}

/* Returns false if the time ran out. */
static bool wait_while(enum stage unchanged, const struct timespec *limit)
{
    while (WH_LOAD(stage) == unchanged)
        if (syscall(SYS_futex, &stage, FUTEX_WAIT_PRIVATE, unchanged, limit) != 0 &&
            errno == ETIMEDOUT)
            return false;
    return true;
}

void wh_errands_run(void)
{
    WH_STORE(recorder_is_away, false);
    while (WH_REPLACE(stage, &(uint32_t){ASKED}, TAKEN)) {
        errand->result = syscall(errand->call, errand->socket, errand->message, errand->flags);
        errand->error = errno;
        set_stage(DONE);
        if (wait_while(DONE, &LINGER))
            wait_while(IDLE, &LINGER);
    }
}

static ssize_t ask(struct errand wanted)
{
    wanted.result = -1;
    wanted.error = EPIPE;
    if (!WH_LOAD(recorder_is_away)) {
        errand = &wanted;
        set_stage(ASKED);
        if (!wait_while(ASKED, &PATIENCE) && WH_REPLACE(stage, &(uint32_t){ASKED}, IDLE))
            WH_STORE(recorder_is_away, true);
        wait_while(TAKEN, NULL);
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
        return recvmsg(socket, message, flags);
    return ask(
        (struct errand){.call = SYS_recvmsg, .socket = socket, .message = message, .flags = flags});
}

/* LTTng does this after a failure. */
static int shut_down_own(int socket, int how)
{
    return wh_is_own_thread ? shutdown(socket, how) : 0;
}

void wh_errands_redirect(const struct wh_image *lttng)
{
    wh_image_redirect(lttng, "sendmsg", send_own);
    wh_image_redirect(lttng, "recvmsg", receive_own);
    wh_image_redirect(lttng, "shutdown", shut_down_own);
}
