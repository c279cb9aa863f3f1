#include "tracer/recorder/native/looks.h"

#include "tracer/base/clock.h"
#include "tracer/base/futex.h"
#include "tracer/base/peek.h"
#include "tracer/cpython/entries.h"
#include "tracer/cpython/stacks.h"
#include "tracer/recorder/kernel.h"
#include "tracer/recorder/native/glimpse.h"
#include "tracer/recorder/native/weave.h"
#include "tracer/recorder/process.h"
#include "tracer/state/batch.h"
#include "tracer/state/notice.h"

#include <stdio.h>
#include <stdlib.h>

static const uint64_t ROUND_NS = 35 * WH_MILLISECOND;
/* A thread that stays put is looked at less and less often, down to this. */
static const uint64_t LONGEST_REST_NS = WH_SECOND;
/* An open glimpser slows its thread's every switch a little. */
static const uint64_t UNUSED_NS = 250 * WH_MILLISECOND;
static const int64_t MOST_SAVED_NS = 10 * WH_MILLISECOND;

enum {
    /* In a round: this many that run, and as many that are blocked. */
    MOST_LOOKS = 3,
    GLIMPSERS = 8,
    /* The recorder spends at most one part in this of the time on looks. */
    TIME_ONE_IN = 300,
};

struct look {
    struct wh_live_thread *thread;
    uint32_t thread_id, stack;
    uint8_t state;
    bool is_parked;   /* its Python frames stand still until it next takes the GIL */
    uint64_t time_ns; /* that it stands for */
    uint64_t place, cpu_ns, gil_takes;
};

static struct watch {
    struct wh_glimpser glimpser;
    struct look look;
    uint64_t asked_ns;
    bool is_awaited;
} watches[GLIMPSERS];

static uint64_t round_ns;
static int64_t saved_ns;

void wh_looks_start(void)
{
    /* After a fork, these are the parent's. */
    memset(watches, 0, sizeof watches);
    round_ns = 0;
    wh_glimpses_start();
}

void wh_looks_rest(void)
{
    for (struct watch *watch = watches; watch < watches + GLIMPSERS; watch++) {
        wh_glimpser_close(&watch->glimpser);
        watch->is_awaited = false;
    }
}

static void tally(const struct look *look, uint32_t stack)
{
    wh_tally(&(struct wh_tally_key){.type = WH_EVENT_native_sample,
                                    .thread = look->thread_id,
                                    .stack = stack,
                                    .state = look->state},
             1, look->time_ns);
}

static bool has_run(const struct look *look, uint64_t ns)
{
    return wh_clock_read(look->thread->cpu_clock) - look->cpu_ns > ns;
}

/* /proc has the stack pointer and the instruction of a thread that is not running. */
static bool read_blocked(pid_t tid, struct wh_machine *machine)
{
    char path[64], text[256];
    (void)snprintf(path, sizeof path, "/proc/self/task/%d/syscall", tid);
    wh_kernel_read(path, text, sizeof text);
    *machine = (struct wh_machine){.known = 1U << WH_REGISTER_SP | 1U << WH_REGISTER_PC};
    char *word = strchr(text, ' ');
    bool is_blocked = word != NULL;
    for (; word && *word == ' ';) {
        char *start = word;
        machine->registers[WH_REGISTER_SP] = machine->registers[WH_REGISTER_PC];
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives addresses as text
        machine->registers[WH_REGISTER_PC] = (const char *)strtoull(start, &word, 16);
        is_blocked &= word != start;
        word = is_blocked ? word : NULL;
    }
    return is_blocked;
}

static struct watch *watch_for(const struct wh_live_thread *thread)
{
    struct watch *oldest = watches;
    for (struct watch *watch = watches; watch < watches + GLIMPSERS; watch++) {
        if (watch->glimpser.ring && watch->look.thread_id == thread->id)
            return watch;
        oldest = watch->asked_ns < oldest->asked_ns ? watch : oldest;
    }
    wh_glimpser_close(&oldest->glimpser);
    return wh_glimpser_open(&oldest->glimpser, thread->tid) ? oldest : NULL;
}

/* Returns whether a glimpse was asked for. */
static bool look_at(struct wh_live_thread *thread, uint64_t now)
{
    uint64_t since = wh_max(thread->seen.looked_ns, thread->seen.stay_start_ns);
    thread->seen.looked_ns = now;
    struct look look = {.thread = thread,
                        .thread_id = thread->id,
                        .stack = thread->seen.stack,
                        .state = thread->seen.state,
                        .time_ns = wh_min(wh_since(since, now), LONGEST_REST_NS),
                        .cpu_ns = wh_clock_read(thread->cpu_clock)};
    struct wh_machine machine;
    if (read_blocked(thread->tid, &machine)) {
        if (wh_py_stack_of(thread) != look.stack)
            return false;
        uint32_t stack = wh_weave(thread, look.stack, 0, &machine);
        if (!has_run(&look, 0))
            tally(&look, stack);
        return false;
    }
    bool may_run = look.state == WH_GIL_HELD || WH_LOAD(thread->state) == WH_OUTSIDE;
    struct watch *watch = may_run ? watch_for(thread) : NULL;
    if (!watch)
        return false;
    look.gil_takes = WH_LOAD(thread->gil.takes);
    look.is_parked = !wh_py_layout.free_threaded && WH_LOAD(thread->state) == WH_OUTSIDE;
    look.place = wh_py_place_of(thread);
    bool has_stayed = wh_py_stack_of(thread) == look.stack && wh_py_place_of(thread) == look.place;
    look.cpu_ns = wh_clock_read(thread->cpu_clock);
    watch->look = look;
    watch->asked_ns = now;
    watch->is_awaited = has_stayed && wh_glimpse_ask(&watch->glimpser);
    /* So that the rare look that succeeds does not speak for all of a line's time. */
    if (!has_stayed)
        tally(&look, look.stack);
    return watch->is_awaited;
}

/* A thread that is waiting for a core may be given until the next round. */
static void collect(struct watch *watch, bool may_wait)
{
    const struct look *look = &watch->look;
    struct wh_machine machine;
    bool is_live =
        look->thread->id == look->thread_id && WH_LOAD(look->thread->phase) == WH_PHASE_LIVE;
    bool has_had_time = is_live && has_run(look, 3 * WH_GLIMPSE_DELAY_NS);
    bool has_come = wh_glimpse_take(&watch->glimpser, &machine);
    if (!has_come && is_live && !has_had_time && may_wait)
        return;
    watch->is_awaited = false;
    /* While the thread is in the kernel, the timer would fire again and again for nothing. */
    if (!has_come)
        wh_glimpse_cancel(&watch->glimpser);
    if (!is_live || !(has_come || has_had_time))
        return;
    bool has_stayed = has_come && wh_py_stack_of(look->thread) == look->stack;
    bool is_parked = look->is_parked && WH_LOAD(look->thread->gil.takes) == look->gil_takes;
    uint64_t place = is_parked ? 0 : look->place;
    tally(look, has_stayed ? wh_weave(look->thread, look->stack, place, &machine) : look->stack);
}

static void collect_all(bool may_wait)
{
    for (struct watch *watch = watches; watch < watches + GLIMPSERS; watch++)
        if (watch->is_awaited)
            collect(watch, may_wait);
}

static bool is_running(const struct wh_live_thread *thread)
{
    return thread->seen.state == WH_GIL_HELD || thread->seen.state == WH_NOGIL_CPU;
}

static bool is_due(const struct wh_live_thread *thread, uint64_t now, uint64_t interval_ns)
{
    uint64_t start = thread->seen.stay_start_ns, looked = thread->seen.looked_ns;
    if (WH_LOAD(thread->phase) != WH_PHASE_LIVE || !start || wh_since(start, now) <= interval_ns)
        return false;
    return is_running(thread) ||
           wh_since(looked, now) >= wh_min(wh_since(start, looked), LONGEST_REST_NS);
}

/* A new stay comes before another look at an old one, and otherwise the longest unseen. */
static uint64_t turn_of(const struct wh_live_thread *thread)
{
    bool is_new = thread->seen.looked_ns <= thread->seen.stay_start_ns;
    return thread->seen.looked_ns + (is_new || is_running(thread) ? 0 : 10 * LONGEST_REST_NS);
}

static void make_round(uint64_t now, uint64_t interval_ns)
{
    struct wh_live_thread *chosen[2][MOST_LOOKS] = {0};
    WH_EACH_THREAD (thread) {
        if (!is_due(thread, now, interval_ns))
            continue;
        struct wh_live_thread *next = thread, **list = chosen[is_running(thread)];
        for (size_t i = 0; next && i < MOST_LOOKS; i++) {
            if (!list[i] || turn_of(next) < turn_of(list[i])) {
                struct wh_live_thread *later = list[i];
                list[i] = next;
                next = later;
            }
        }
    }
    bool has_asked = false;
    for (size_t running = 0; running < 2; running++)
        for (size_t i = 0; i < MOST_LOOKS && chosen[running][i]; i++)
            has_asked |= look_at(chosen[running][i], now);
    if (has_asked) {
        wh_pause(2 * WH_GLIMPSE_DELAY_NS);
        collect_all(true);
    }
    for (struct watch *watch = watches; watch < watches + GLIMPSERS; watch++)
        if (now - watch->asked_ns > UNUSED_NS)
            wh_glimpser_close(&watch->glimpser);
}

void wh_look(uint64_t now, uint64_t interval_ns)
{
    if (!wh_process.wants_native || !wh_peek_works() || !WH_LOAD(wh_py.patched))
        return;
    if (!WH_CAN_UNWIND) {
        wh_notices[WH_LIMIT_NO_NATIVE] = WH_NATIVE_UNSUPPORTED;
        return;
    }
    bool is_time = now - round_ns >= ROUND_NS, is_awaited = false;
    for (struct watch *watch = watches; watch < watches + GLIMPSERS; watch++)
        is_awaited |= watch->is_awaited;
    if (!is_time && !is_awaited)
        return;
    uint64_t before_ns = wh_clock_read(CLOCK_THREAD_CPUTIME_ID);
    collect_all(!is_time);
    if (is_time) {
        saved_ns += (int64_t)((now - round_ns) / TIME_ONE_IN);
        saved_ns = saved_ns < MOST_SAVED_NS ? saved_ns : MOST_SAVED_NS;
        round_ns = now;
        if (saved_ns > 0)
            make_round(now, interval_ns);
    }
    saved_ns -= (int64_t)(wh_clock_read(CLOCK_THREAD_CPUTIME_ID) - before_ns);
}
