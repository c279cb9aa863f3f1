/* The part of a sample that asks whether clients wait in the kernel for a thread to accept them. */
#include "tracer/base/clock.h"
#include "tracer/recorder/confinement/seccomp.h"
#include "tracer/recorder/sampler.h"
#include "tracer/recorder/sockets.h"
#include "tracer/recorder/subjects.h"
#include "tracer/state/text.h"

/* Out of step with a program's round periods. */
static const uint64_t REST_NS = 85 * WH_MILLISECOND;
/* A few clients behind quick requests lose nothing. */
static const uint64_t LEAST_STAY_NS = 100 * WH_MILLISECOND;
/* A descriptor may come to stand for another socket. */
static const uint64_t STALE_NS = 10 * WH_SECOND;
enum {
    MOST_LISTENERS = 4,
    MOST_LOOKS = 2,
};

/* The threads that accept at one listener. */
struct staff {
    const struct wh_live_subject *listener;
    uint32_t size, accepts;
    bool some_listen;
};

static bool is_staff(const struct wh_live_thread *thread, const struct staff *staff)
{
    return WH_LOAD(thread->phase) == WH_PHASE_LIVE &&
           thread->syscall.listener.number == staff->listener->number;
}

/* A new socket takes a millisecond or more to find, so few threads are looked into at a time. */
static bool find_listener(struct wh_live_thread *thread, uint64_t now)
{
    struct wh_live_syscall *call = &thread->syscall;
    int descriptor = (int)(WH_LOAD(thread->accepts_at) - 1);
    uint64_t rest_ns = descriptor == call->listener.descriptor ? STALE_NS : STALE_NS / 10;
    if (descriptor < 0 ||
        (call->listener_sought_ns && wh_since(call->listener_sought_ns, now) < rest_ns))
        return false;
    call->listener = wh_look_at_descriptor(thread->tid, descriptor);
    if (call->listener.subject != WH_ON_LISTENER)
        call->listener.number = 0;
    call->listener_sought_ns = now;
    return true;
}

static void enlist(struct staff *staffs, struct wh_live_thread *thread)
{
    struct wh_live_syscall *call = &thread->syscall;
    uint32_t before = call->accepts;
    call->accepts = WH_LOAD(thread->accepts);
    for (struct staff *staff = staffs; staff < staffs + MOST_LISTENERS; staff++) {
        staff->listener = staff->listener ?: &call->listener;
        if (is_staff(thread, staff)) {
            staff->size++;
            staff->some_listen |= call->is_known && call->subjects[0].subject == WH_ON_LISTENER;
            staff->accepts += call->accepts - before;
            return;
        }
    }
}

static void charge(const struct staff *staff, uint32_t clients, uint64_t time_ns)
{
    struct wh_resource_event definition = {
        .kind = WH_KIND_LISTENER, .name = wh_text(staff->listener->address), .waits_only = true};
    struct wh_live_resource *resource =
        wh_resource_get(wh_resource_key(WH_KIND_LISTENER, staff->listener->number), &definition);
    resource->queues.max_depth = wh_max(resource->queues.max_depth, clients);
    resource->queues.stay_ns += clients * time_ns;
    int kernel_reads = 0;
    WH_EACH_THREAD (thread) {
        if (!is_staff(thread, staff))
            continue;
        struct wh_tally_key key = wh_sample_culprit(thread, resource, WH_CAUSE_HOLD, &kernel_reads);
        key.op = WH_OP_START;
        wh_tally(&key, 1, clients * time_ns / staff->size);
    }
}

void wh_sample_clients(uint64_t now, uint64_t interval_ns)
{
    static uint64_t passed_ns;
    passed_ns += interval_ns;
    if (passed_ns < REST_NS)
        return;
    struct staff staffs[MOST_LISTENERS] = {0};
    int looks = 0;
    WH_EACH_THREAD (thread) {
        if (WH_LOAD(thread->phase) != WH_PHASE_LIVE)
            continue;
        looks += looks < MOST_LOOKS && find_listener(thread, now);
        if (thread->syscall.listener.number)
            enlist(staffs, thread);
    }
    for (const struct staff *staff = staffs; staff < staffs + MOST_LISTENERS; staff++) {
        bool may_ask = staff->size && !staff->some_listen && wh_seccomp_allows(WH_CALLS_TO_ASK);
        uint32_t clients = may_ask ? wh_socket_clients(staff->listener->number) : 0;
        /* By Little's law, each stays for the queue's length over the rate. */
        if (clients && clients * passed_ns >= staff->accepts * LEAST_STAY_NS)
            charge(staff, clients, passed_ns);
    }
    passed_ns = 0;
}
