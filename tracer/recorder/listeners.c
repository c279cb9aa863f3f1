#include "tracer/recorder/listeners.h"

#include "tracer/base/allocator.h"
#include "tracer/base/clock.h"
#include "tracer/base/futex.h"
#include "tracer/base/libc.h"
#include "tracer/recorder/daemon_clock.h"
#include "tracer/recorder/own_threads.h"

#include <limits.h>
#include <linux/futex.h>
#include <setjmp.h>
#include <string.h>
#include <sys/syscall.h>

static const uint64_t PATIENCE_NS = WH_SECOND;
static const uint64_t POLL_NS = 100 * WH_MICROSECOND;

enum {
    MOST_LISTENERS = 4,
    NO_SOCKET = -1,
};

static struct listener {
    void *(*routine)(void *);
    void *argument;
    jmp_buf way_out;
    int socket; /* that it last waited on */
    long word;  /* likewise, or 0 */
} listeners[MOST_LISTENERS];
static unsigned listener_count;

static __thread struct listener *self;
/* LTTng's start waits on this until every listener has heard from its daemon. */
static sem_t *registered;

static void give_up(enum wh_obstacle obstacle)
{
    wh_own_threads_meet(obstacle);
    sem_t *awaited = WH_LOAD(registered);
    if (awaited)
        wh_libc.sem_post(awaited);
}

static void leave_at_obstacle(void)
{
    /* Whatever it does next, it allocates. */
    if (wh_allocator_is_diverted())
        give_up(WH_OBSTACLE_MEMORY_PROFILER);
    if (!wh_own_threads_obstacle())
        return;
    int state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    if (state == PTHREAD_CANCEL_ENABLE)
        longjmp(self->way_out, 1);
}

/* LTTng starts the system's listener first. A user namespace can give both daemons the same uid. */
static bool is_for_users_daemon(void)
{
    return self != &listeners[0];
}

ssize_t wh_listener_receive(int socket, struct msghdr *message, int flags)
{
    if (!self)
        return recvmsg(socket, message, flags);
    WH_STORE(self->socket, socket);
    leave_at_obstacle();
    ssize_t size = recvmsg(socket, message, flags);
    int error = errno;
    /* LTTng would connect and ask for its buffers again and again. */
    if (size > 0 && message->msg_flags & MSG_CTRUNC)
        give_up(WH_OBSTACLE_DESCRIPTOR_LIMIT);
    else if (size > 0)
        wh_daemon_clock_follow(socket, message, is_for_users_daemon());
    leave_at_obstacle();
    errno = error;
    return size;
}

static long make_call(long call, long a, long b, long c, long d, long e, long f)
{
    bool waits = self && call == SYS_futex && (int)b == FUTEX_WAIT;
    if (waits) {
        WH_STORE(self->word, a);
        leave_at_obstacle();
    }
    long result = syscall(call, a, b, c, d, e, f);
    int error = errno;
    if (waits)
        leave_at_obstacle();
    errno = error;
    return result;
}

static unsigned pause_for(unsigned seconds)
{
    if (!self)
        return sleep(seconds);
    wh_own_thread_sleep(seconds * WH_SECOND);
    leave_at_obstacle();
    return 0;
}

static int await_registration(sem_t *semaphore, const struct timespec *until)
{
    __atomic_store_n(&registered, semaphore, __ATOMIC_SEQ_CST);
    return wh_own_threads_obstacle() ? 0 : wh_libc.sem_timedwait(semaphore, until);
}

bool wh_listeners_redirect(const struct wh_image *lttng)
{
    return wh_image_redirect(lttng, "syscall", make_call) &&
           wh_image_redirect(lttng, "sleep", pause_for) &&
           wh_image_redirect(lttng, "sem_timedwait", await_registration);
}

static void *run(void *listener)
{
    self = listener;
    return setjmp(self->way_out) == 0 && !wh_own_threads_obstacle() ? self->routine(self->argument)
                                                                    : NULL;
}

int wh_listener_create(pthread_t *handle, void *(*routine)(void *), void *argument)
{
    if (listener_count == MOST_LISTENERS) {
        give_up(WH_OBSTACLE_UNKNOWN_LIBRARY);
        return EAGAIN;
    }
    struct listener *listener = &listeners[listener_count++];
    *listener = (struct listener){.routine = routine, .argument = argument, .socket = NO_SOCKET};
    int status = wh_own_thread_create(handle, NULL, run, listener, true);
    if (status != 0)
        give_up(WH_OBSTACLE_THREAD_LIMIT);
    return status;
}

void wh_listeners_dismiss(void)
{
    uint64_t deadline = wh_clock_read(CLOCK_MONOTONIC) + PATIENCE_NS;
    /* One may be just about to wait, so a single wake-up would not do. */
    while (!wh_own_threads_are_gone() && wh_clock_read(CLOCK_MONOTONIC) < deadline) {
        for (const struct listener *it = listeners; it < listeners + listener_count; it++) {
            if (WH_LOAD(it->socket) != NO_SOCKET)
                shutdown(it->socket, SHUT_RD);
            if (WH_LOAD(it->word))
                syscall(SYS_futex, it->word, FUTEX_WAKE, INT_MAX);
        }
        wh_pause(POLL_NS);
    }
}

void wh_listeners_reset(void)
{
    listener_count = 0;
    registered = NULL;
}
