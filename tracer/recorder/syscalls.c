#include "tracer/recorder/syscalls.h"

#include "tracer/base/clock.h"
#include "tracer/recorder/emit.h"
#include "tracer/recorder/subjects.h"

/* How long a thread has been blocked before the first look, and before a thorough one. */
static const uint64_t FIRST_LOOK_NS = 5 * WH_MILLISECOND;
static const uint64_t THOROUGH_LOOK_NS = 30 * WH_MILLISECOND;
/* Later looks are for descriptors that were closed, and grow rarer with the call's age. */
static const uint64_t SHORTEST_REST_NS = 100 * WH_MILLISECOND;
static const uint64_t LONGEST_REST_NS = 2 * WH_SECOND;

/* Looks may take one part in this many of a CPU, and save some of that up. */
static const int64_t RATION = 250;
static const int64_t MOST_SAVED_NS = 24 * WH_MILLISECOND;

static int64_t saved_ns;
static uint64_t saved_at_ns;

static struct ended {
    struct wh_syscall_event event;
    char address[WH_ADDRESS_SIZE];
} ended[128];
static size_t ended_count;

static struct wh_syscall_event event_of(const struct wh_live_thread *thread, uint32_t index)
{
    const struct wh_live_syscall *call = &thread->syscall;
    const struct wh_live_subject *subject = &call->subjects[index];
    return (struct wh_syscall_event){
        .thread = thread->id,
        .stack = call->stack,
        .start_ns = call->start_ns,
        .activity = call->activity,
        .untimed = call->untimed,
        .subjects = call->subject_count,
        .index = index,
        .action = subject->action,
        .subject = subject->subject,
        .number = subject->number,
        .peer = subject->peer,
        .asked = subject->asked,
        .address = *subject->address ? subject->address : NULL,
    };
}

/* It ended at some time after it was last seen, and no later than the thread's state began. */
static void end(struct wh_live_thread *thread, uint64_t now)
{
    struct wh_live_syscall *call = &thread->syscall;
    if (call->is_known && ended_count < WH_LENGTH(ended)) {
        uint64_t since_ns = WH_LOAD(thread->state_since_ns);
        uint64_t end_ns = wh_min(call->seen_ns + wh_since(call->seen_ns, now) / 2,
                                 since_ns > call->start_ns ? since_ns : now);
        struct ended *row = &ended[ended_count++];
        row->event = event_of(thread, 0);
        row->event.duration_ns = wh_since(call->start_ns, end_ns);
        __builtin_memcpy(row->address, call->subjects[0].address, sizeof row->address);
        row->event.address = *row->address ? row->address : NULL;
    }
    call->is_known = false;
    call->start_ns = call->stack = 0;
}

/* As the savings run low, they go to the first looks, and to the calls that have lasted. */
static void look(struct wh_live_thread *thread, uint64_t now)
{
    struct wh_live_syscall *call = &thread->syscall;
    uint64_t age_ns = wh_since(call->start_ns, now);
    saved_ns += (int64_t)wh_min(wh_since(saved_at_ns, now) / RATION, MOST_SAVED_NS - saved_ns);
    saved_at_ns = now;
    bool is_young = age_ns < THOROUGH_LOOK_NS;
    if (saved_ns <= (is_young ? MOST_SAVED_NS / 2 : call->is_known ? MOST_SAVED_NS / 4 : 0))
        return;

    uint64_t cpu_ns = wh_clock_read(CLOCK_THREAD_CPUTIME_ID);
    if (call->is_whole) {
        call->version += wh_look_for_closed(thread->tid, call);
    } else {
        enum wh_syscall_look seen =
            wh_look_at_syscall(thread->tid, call, !is_young && saved_ns > MOST_SAVED_NS / 4);
        call->is_known |= seen != WH_LOOK_MISSED;
        call->is_whole = seen == WH_LOOK_WHOLE;
        call->stack = thread->seen.stack;
        call->version++;
    }
    saved_ns -= (int64_t)wh_since(cpu_ns, wh_clock_read(CLOCK_THREAD_CPUTIME_ID));
    call->due_ns = is_young && !call->is_whole ? call->start_ns + THOROUGH_LOOK_NS
                   : call->is_whole && !wh_is_channel(call->subjects[0].subject)
                       ? UINT64_MAX
                       : now + wh_min(wh_max(age_ns / 4, SHORTEST_REST_NS), LONGEST_REST_NS);
}

/* The sampler reads the CPU clock only of threads that lack the GIL. */
static bool ran_with_gil(struct wh_live_thread *thread)
{
    uint64_t before_ns = thread->syscall.cpu_ns;
    thread->syscall.cpu_ns = wh_clock_read(thread->cpu_clock);
    return thread->syscall.cpu_ns != before_ns;
}

void wh_syscall_sample(struct wh_live_thread *thread, bool moved, bool ran, uint64_t now)
{
    struct wh_live_syscall *call = &thread->syscall;
    enum wh_state state = thread->seen.state;
    bool has_gil = state == WH_GIL_HELD;
    bool is_out = has_gil ? !moved && !ran_with_gil(thread) : state == WH_BLOCKED;
    if (call->start_ns && (moved || ran || !is_out))
        end(thread, now);
    if (!is_out)
        return;
    if (!call->start_ns) {
        /* Python lets go of the GIL just before it blocks. */
        bool is_exact = moved && thread->seen.gil_takes && thread->seen.state_since_ns;
        call->start_ns = is_exact ? thread->seen.state_since_ns : now;
        call->state_since_ns = thread->seen.state_since_ns;
        call->due_ns = call->start_ns + FIRST_LOOK_NS;
        call->is_whole = false;
    }
    call->seen_ns = now;
    if (now >= call->due_ns)
        look(thread, now);
}

void wh_syscall_settle(struct wh_live_thread *thread, bool has_ended, bool baseline)
{
    struct wh_live_syscall *call = &thread->syscall;
    if (call->start_ns &&
        (has_ended || baseline || WH_LOAD(thread->state_since_ns) != call->state_since_ns))
        end(thread, wh_now());
    /* What was sampled before a recording says nothing of when the present call began. */
    if (baseline)
        thread->seen.state_since_ns = 0;
}

static void emit(struct wh_syscall_event event)
{
    wh_define_stack(event.stack);
    wh_emit(&(struct wh_event){.type = WH_EVENT_syscall, .syscall = event});
}

void wh_emit_open_syscall(const struct wh_live_thread *thread)
{
    const struct wh_live_syscall *call = &thread->syscall;
    uint32_t rows = call->is_known ? wh_min(wh_max(call->subject_count, 1), WH_MOST_SUBJECTS) : 0;
    for (uint32_t index = 0; index < rows; index++) {
        struct wh_syscall_event event = event_of(thread, index);
        event.open = true;
        emit(event);
    }
}

void wh_emit_ended_syscalls(bool baseline)
{
    for (size_t i = 0; i < ended_count && !baseline; i++)
        emit(ended[i].event);
    ended_count = 0;
}
