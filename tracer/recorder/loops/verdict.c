#include "tracer/recorder/loops/verdict.h"

#include "tracer/base/clock.h"
#include "tracer/recorder/loops/whereabouts.h"
#include "tracer/recorder/subjects.h"

/* Looks at one loop grow rarer. */
static const uint64_t SHORTEST_REST_NS = 25 * WH_MILLISECOND;
enum {
    MOST_DOUBLINGS = 8
};

/* All looks may take one part in this many of a CPU, and save some of that up. */
static const uint64_t RATION = 500;
static const uint64_t MOST_SAVED_NS = 40 * WH_MILLISECOND;
static uint64_t paid_until_ns;

static void look(const struct wh_live_thread *thread, struct wh_live_loop *loop, bool thorough)
{
    static struct wh_live_syscall watched;
    struct wh_descriptors descriptors = loop->watched;
    bool is_epoll = loop->sort == WH_POLLS_EPOLL;
    enum wh_syscall_look seen = wh_look_at_poll(thread->tid, descriptors.first, descriptors.count,
                                                is_epoll, &watched, thorough);
    if (seen == WH_LOOK_MISSED)
        return;
    loop->seen.is_whole = seen == WH_LOOK_WHOLE;
    uint32_t listeners = 0, connections = 0, clients = 0;
    /* An epoll instance with nothing in it serves only for timers. */
    loop->seen.can_be_woken |= is_epoll && !watched.subject_count;
    for (uint32_t i = 0; i < wh_min(watched.subject_count, WH_MOST_SUBJECTS); i++) {
        enum wh_subject subject = watched.subjects[i].subject;
        listeners += subject == WH_ON_LISTENER;
        clients += subject == WH_ON_INBOUND;
        connections += subject == WH_ON_INBOUND || subject == WH_ON_OUTBOUND;
        loop->seen.can_be_woken =
            loop->seen.can_be_woken ||
            (is_epoll && subject == WH_ON_SOCKET_PAIR && wh_is_library_loop(loop)) ||
            wh_is_doorbell(thread->tid, &watched.subjects[i]);
    }
    loop->seen.serves = listeners || clients || (loop->seen.serves && !loop->seen.is_whole);
    loop->seen.listens |= loop->seen.serves;
    loop->seen.multiplexes |= connections && connections + listeners > 1;
}

static bool is_due(const struct wh_live_loop *loop, bool is_urgent, uint64_t now)
{
    uint64_t age_ns = wh_since(loop->seen.looked_ns, now);
    if (loop->sort == WH_POLLS_BY_PROXY ||
        (loop->seen.is_whole && loop->seen.looked_turn == WH_LOAD(loop->turns)) ||
        (loop->seen.is_proven && loop->seen.serves && age_ns < WH_SECOND))
        return false;
    return is_urgent || !loop->seen.looks ||
           age_ns >= SHORTEST_REST_NS << wh_min(loop->seen.looks, MOST_DOUBLINGS);
}

static bool has_saved(uint64_t ns, uint64_t now)
{
    return paid_until_ns + RATION * ns < now;
}

/* It has timers or work of its own, where a client or an accept loop waits alike each time. */
static bool has_agenda(const struct wh_live_loop *loop)
{
    if (loop->had_no_timeout)
        return loop->timeout_varies || wh_is_library_loop(loop);
    return loop->timeout_varies && (loop->sort == WH_POLLS_EPOLL || loop->watched.count > 1);
}

void wh_judge_loop(const struct wh_live_thread *thread, struct wh_live_loop *loop, bool is_urgent,
                   uint64_t now)
{
    /* The last of the savings is for loops that are held up, and for quick first looks. */
    bool thorough = has_saved(MOST_SAVED_NS / (is_urgent && loop->seen.is_likely ? 4 : 2), now);
    if (is_due(loop, is_urgent, now) && (thorough || (!loop->seen.looks && has_saved(0, now)))) {
        uint64_t cpu_ns = wh_clock_read(CLOCK_THREAD_CPUTIME_ID);
        look(thread, loop, thorough && (is_urgent || loop->seen.looks));
        paid_until_ns = wh_max(paid_until_ns, wh_since(RATION * MOST_SAVED_NS, now)) +
                        RATION * wh_since(cpu_ns, wh_clock_read(CLOCK_THREAD_CPUTIME_ID));
        loop->seen.looked_ns = now;
        loop->seen.looked_turn = WH_LOAD(loop->turns);
        loop->seen.looks++;
    }
    bool is_likely =
        loop->sort == WH_POLLS_BY_PROXY || loop->seen.multiplexes ||
        (loop->seen.can_be_woken &&
         (has_agenda(loop) || (loop->is_native && loop->seen.is_whole && !loop->seen.listens)));
    WH_STORE(loop->seen.is_likely, loop->seen.is_likely || is_likely);
    /* Clients in C have doorbells too, but they return to Python and do not call it. */
    bool may_be_client = loop->sort != WH_POLLS_EPOLL &&
                         (loop->is_native || !loop->had_no_timeout || !loop->timeout_varies);
    loop->seen.is_proven |= is_likely && (loop->seen.calls_back || !may_be_client);
}
