#include "tracer/recorder/subjects.h"

#include "tracer/base/peek.h"
#include "tracer/recorder/confinement/seccomp.h"
#include "tracer/recorder/sockets.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

enum {
    FURTHEST_END = 32
};

/* Arguments */

static void add(struct wh_live_syscall *call, struct wh_live_subject subject)
{
    if (call->subject_count < WH_MOST_SUBJECTS)
        call->subjects[call->subject_count] = subject;
    call->subject_count++;
}

/* WH_ON_OTHER stands for any descriptor until it has been looked up. */
static void add_descriptor(struct wh_live_syscall *call, uint64_t descriptor, enum wh_action action)
{
    add(call, (struct wh_live_subject){
                  .descriptor = (int)descriptor, .subject = WH_ON_OTHER, .action = action});
}

static enum wh_action action_of(unsigned long events)
{
    bool reads = events & POLLIN, writes = events & POLLOUT;
    return reads == writes ? WH_TO_POLL : reads ? WH_TO_READ : WH_TO_WRITE;
}

static bool peek_at(uint64_t address, void *copy, size_t size)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives it as a number
    return address && wh_peek((const void *)address, copy, size);
}

static void add_polled(struct wh_live_syscall *call, uint64_t address, uint32_t count)
{
    struct pollfd polled[WH_MOST_SUBJECTS];
    uint32_t kept = wh_min(count, WH_LENGTH(polled));
    if (!kept || !peek_at(address, polled, kept * sizeof *polled))
        return;
    for (uint32_t i = 0; i < kept; i++)
        if (polled[i].fd >= 0)
            add_descriptor(call, polled[i].fd, action_of(polled[i].events));
    call->subject_count += call->subject_count == kept ? count - kept : 0;
}

static void add_selected(struct wh_live_syscall *call, const uint64_t *arguments)
{
    uint8_t reads[FD_SETSIZE / 8] = {0}, writes[FD_SETSIZE / 8] = {0};
    uint32_t count = wh_min((uint32_t)arguments[0], FD_SETSIZE);
    if (!count)
        return;
    peek_at(arguments[1], reads, (count + 7) / 8);
    peek_at(arguments[2], writes, (count + 7) / 8);
    for (uint32_t i = 0; i < count; i++) {
        unsigned events =
            (reads[i / 8] >> i % 8 & 1 ? POLLIN : 0) | (writes[i / 8] >> i % 8 & 1 ? POLLOUT : 0);
        if (events)
            add_descriptor(call, i, action_of(events));
    }
}

/* Never of a file: the reading keeps it open, and so its lock, a moment past its close(). */
static const char *read_details(pid_t tid, int descriptor)
{
    static char text[4096];
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/%s/task/%d/fdinfo/%d", wh_kernel_process, tid,
                   descriptor);
    wh_kernel_read(path, text, sizeof text);
    return text;
}

static uint64_t number_after(const char *text, const char *label, int base)
{
    const char *found = strstr(text, label);
    return found ? strtoull(found + strlen(label), NULL, base) : 0;
}

static void add_watched(struct wh_live_syscall *call, pid_t tid, int epoll)
{
    for (const char *row = read_details(tid, epoll);
         (row = strstr(row, "tfd:")) && strchr(row, '\n'); row++)
        add_descriptor(call, number_after(row, "tfd:", 10),
                       action_of(number_after(row, "events:", 16)));
}

static void add_child(struct wh_live_syscall *call, pid_t pid)
{
    add(call, (struct wh_live_subject){
                  .number = pid > 0 ? pid : 0, .subject = WH_ON_CHILD, .action = WH_TO_WAIT});
}

/* Returns false if there is more to a thorough look. */
static bool take_arguments(struct wh_live_syscall *call, pid_t tid,
                           const struct wh_kernel_call *made, bool thorough)
{
    const uint64_t *arguments = made->arguments;
    call->untimed = true;
    // clang-format off
    switch (made->number) {
    case SYS_read: case SYS_readv: case SYS_pread64: case SYS_recvfrom: case SYS_recvmsg:
        add_descriptor(call, arguments[0], WH_TO_READ);
        break;
    case SYS_write: case SYS_writev: case SYS_pwrite64: case SYS_sendto: case SYS_sendmsg:
    case SYS_sendfile: case SYS_fsync: case SYS_fdatasync:
        add_descriptor(call, arguments[0], WH_TO_WRITE);
        break;
    case SYS_accept: case SYS_accept4:
        add_descriptor(call, arguments[0], WH_TO_ACCEPT);
        break;
    // clang-format on
    case SYS_connect:
        add_descriptor(call, arguments[0], WH_TO_CONNECT);
        break;
    case SYS_flock:
    case SYS_fcntl:
        if (made->activity == WH_DOING_WAIT)
            add_descriptor(call, arguments[0], WH_TO_LOCK);
        break;
#ifdef SYS_poll
    case SYS_poll:
#endif
    case SYS_ppoll:
        call->untimed = made->number == SYS_ppoll ? !arguments[2] : (int)arguments[2] < 0;
        add_polled(call, arguments[0], (uint32_t)arguments[1]);
        break;
#ifdef SYS_select
    case SYS_select:
#endif
    case SYS_pselect6:
        call->untimed = !arguments[4];
        add_selected(call, arguments);
        break;
#ifdef SYS_epoll_wait
    case SYS_epoll_wait:
#endif
    case SYS_epoll_pwait:
        call->untimed = (int)arguments[3] < 0;
        if (thorough)
            add_watched(call, tid, (int)arguments[0]);
        return thorough;
    case SYS_wait4:
        add_child(call, (pid_t)arguments[0]);
        break;
    case SYS_waitid:
        add_child(call, (int)arguments[0] == P_PID ? (pid_t)arguments[1] : 0);
        break;
    case SYS_futex:
        call->untimed = !arguments[3];
        add(call, (struct wh_live_subject){.subject = WH_ON_FUTEX, .action = WH_TO_WAIT});
        break;
    default:
        call->untimed = false;
    }
    return true;
}

/* Descriptors */

struct descriptor_link {
    char path[64];
    char target[32]; /* its beginning; empty if it is closed */
};

/* The recorder's own table is another, so this is the thread's. False if that cannot be read. */
static bool find_descriptor(struct descriptor_link *found, pid_t tid, int number)
{
    *found = (struct descriptor_link){0};
    (void)snprintf(found->path, sizeof found->path, "/proc/%s/task/%d/fd/%d", wh_kernel_process,
                   tid, number);
    return readlink(found->path, found->target, sizeof found->target - 1) > 0 || errno == ENOENT;
}

/* By name alone: stat() would wait for a file system that hangs. */
static struct wh_live_subject named_by(const char *target)
{
    static const struct {
        const char *start;
        enum wh_subject subject;
    } names[] = {
        {"socket:[", WH_ON_SOCKET},         {"pipe:[", WH_ON_PIPE}, {"/dev/pts", WH_ON_TERMINAL},
        {"/dev/tty", WH_ON_TERMINAL},       {"/dev/", WH_ON_OTHER}, {"/", WH_ON_FILE},
        {"anon_inode:[pidfd", WH_ON_CHILD},
    };
    for (size_t i = 0; i < WH_LENGTH(names); i++)
        if (strncmp(target, names[i].start, strlen(names[i].start)) == 0)
            return (struct wh_live_subject){*target == '/' ? 0 : number_after(target, ":[", 10),
                                            .subject = names[i].subject};
    return (struct wh_live_subject){.subject = *target ? WH_ON_OTHER : WH_ON_CLOSED};
}

/* Returns false if there is more to a thorough look. */
static bool look_up(struct wh_live_subject *subject, pid_t tid, bool thorough)
{
    struct descriptor_link found;
    if (subject->subject != WH_ON_OTHER || !find_descriptor(&found, tid, subject->descriptor))
        return true;
    struct wh_live_subject named = named_by(found.target);
    subject->subject = named.subject;
    subject->number = named.number;
    if (named.subject == WH_ON_CHILD)
        subject->number = number_after(read_details(tid, subject->descriptor), "\nPid:", 10);
    char protocol[32] = "";
    if (named.subject != WH_ON_SOCKET || !wh_seccomp_allows(WH_CALLS_TO_ASK) ||
        getxattr(found.path, "system.sockprotoname", protocol, sizeof protocol - 1) <= 0)
        return true;
    bool is_whole = wh_socket_describe(subject, protocol, thorough);
    if (subject->subject == WH_ON_LISTENER && *protocol != 'U')
        subject->action = WH_TO_ACCEPT;
    return is_whole;
}

/* A loop that listens is a server, whatever else it watches. */
static int rank_of(const struct wh_live_subject *subject)
{
    switch (subject->subject) {
    case WH_ON_LISTENER:
        return 5;
    case WH_ON_OUTBOUND:
        return 3 + subject->asked;
    case WH_ON_SOCKET_PAIR: /* mostly there to wake a loop */
    case WH_ON_OTHER:
        return 1;
    case WH_ON_CLOSED:
        return 0;
    default:
        return 2;
    }
}

static uint32_t kept_of(const struct wh_live_syscall *call)
{
    return wh_min(call->subject_count, WH_MOST_SUBJECTS);
}

static void put_most_telling_first(struct wh_live_syscall *call)
{
    for (uint32_t i = 1; i < kept_of(call); i++) {
        struct wh_live_subject other = call->subjects[i];
        if (rank_of(&other) > rank_of(&call->subjects[0])) {
            call->subjects[i] = call->subjects[0];
            call->subjects[0] = other;
        }
    }
}

enum wh_syscall_look wh_look_at_syscall(pid_t tid, struct wh_live_syscall *call, bool thorough)
{
    struct wh_kernel_call made = wh_kernel_call(tid);
    return wh_look_at_made_call(tid, &made, call, thorough);
}

enum wh_syscall_look wh_look_at_made_call(pid_t tid, const struct wh_kernel_call *made,
                                          struct wh_live_syscall *call, bool thorough)
{
    if (made->activity == WH_DOING_COMPUTE)
        return WH_LOOK_MISSED;
    call->activity = made->activity;
    call->subject_count = 0;
    call->subjects[0] = (struct wh_live_subject){0};
    bool is_whole = take_arguments(call, tid, made, thorough);
    for (uint32_t i = 0; i < kept_of(call); i++)
        is_whole &= (thorough || kept_of(call) <= 2) && look_up(&call->subjects[i], tid, thorough);
    put_most_telling_first(call);
    return is_whole ? WH_LOOK_WHOLE : WH_LOOK_PARTIAL;
}

struct wh_live_subject wh_look_at_descriptor(pid_t tid, int descriptor)
{
    struct wh_live_subject subject = {.descriptor = descriptor, .subject = WH_ON_OTHER};
    look_up(&subject, tid, true);
    return subject;
}

bool wh_look_for_closed(pid_t tid, struct wh_live_syscall *call)
{
    bool some_are = false;
    for (struct wh_live_subject *each = call->subjects; each < call->subjects + kept_of(call);
         each++) {
        struct descriptor_link found;
        if (!wh_is_channel(each->subject) || !find_descriptor(&found, tid, each->descriptor))
            continue;
        /* The number may have gone to another by now. */
        if (named_by(found.target).number != each->number) {
            each->subject = WH_ON_CLOSED;
            some_are = true;
        }
    }
    put_most_telling_first(call);
    return some_are;
}

enum wh_syscall_look wh_look_at_poll(pid_t tid, const int *descriptors, uint32_t count,
                                     bool is_epoll, struct wh_live_syscall *call, bool thorough)
{
    struct descriptor_link epoll;
    call->subject_count = 0;
    if (is_epoll && (!find_descriptor(&epoll, tid, *descriptors) || !strstr(epoll.target, "poll]")))
        return WH_LOOK_MISSED;
    if (is_epoll)
        add_watched(call, tid, *descriptors);
    for (uint32_t i = 0; i < count && !is_epoll; i++)
        add_descriptor(call, descriptors[i], WH_TO_POLL);
    bool is_whole = true;
    for (uint32_t i = 0; i < kept_of(call); i++)
        is_whole &= look_up(&call->subjects[i], tid, thorough);
    return is_whole ? WH_LOOK_WHOLE : WH_LOOK_PARTIAL;
}

/* The two ends are made together, so their numbers are neighbours but for holes in the table. */
bool wh_is_doorbell(pid_t tid, const struct wh_live_subject *subject)
{
    struct descriptor_link found;
    if (subject->subject == WH_ON_OTHER)
        return find_descriptor(&found, tid, subject->descriptor) &&
               (strstr(found.target, "[eventfd") || strstr(found.target, "[timerfd"));
    uint64_t other_end = subject->subject == WH_ON_PIPE          ? subject->number
                         : subject->subject == WH_ON_SOCKET_PAIR ? subject->peer
                                                                 : 0;
    for (int step = 1; other_end && step <= FURTHEST_END; step = step > 0 ? -step : 1 - step)
        if (find_descriptor(&found, tid, subject->descriptor + step) &&
            named_by(found.target).number == other_end)
            return true;
    return false;
}
