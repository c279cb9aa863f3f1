#include "tracer/recorder/loops/loops.h"

#include "tracer/base/clock.h"
#include "tracer/cpython/api.h"
#include "tracer/recorder/emit.h"
#include "tracer/recorder/gains.h"
#include "tracer/recorder/kernel.h"
#include "tracer/recorder/keyframe.h"
#include "tracer/recorder/loops/verdict.h"
#include "tracer/recorder/loops/whereabouts.h"
#include "tracer/recorder/open.h"
#include "tracer/recorder/vote.h"
#include "tracer/state/batch.h"
#include "tracer/state/task.h"

#include <string.h>

static uint32_t last_id;

static struct wh_callback_event ended[256];
static size_t ended_count;

/* One look at a loop that is not listening. */
struct sample {
    struct wh_live_thread *thread;
    struct wh_live_loop *loop;
    uint64_t now, interval_ns;
    uint64_t turn, left_ns;
    struct wh_whereabouts at;
};

static uint32_t actor_on(const struct wh_live_thread *thread)
{
    return wh_running_role(thread) ?: thread->actor.id;
}

/* Callbacks */

static struct wh_callback_event event_of(const struct wh_live_callback *callback, uint64_t end_ns)
{
    struct wh_callback_event event = callback->event;
    event.duration_ns = wh_since(event.start_ns, end_ns);
    if (callback->sampled_ns)
        event.own_ns = (uint64_t)((unsigned __int128)event.duration_ns * callback->own_ns /
                                  callback->sampled_ns);
    return event;
}

static bool is_long(const struct wh_live_callback *callback, uint64_t end_ns)
{
    return callback->event.start_ns && callback->sampled_ns &&
           wh_since(callback->event.start_ns, end_ns) >= WH_LONG_CALLBACK_NS;
}

/* It ended after its last sample, and before `now`. */
static void end_callback(struct wh_live_loop *loop, bool has_successor, uint64_t now)
{
    struct wh_live_callback *callback = &loop->seen.callback;
    uint64_t turn_ended_ns = WH_LOAD(loop->long_turn_ended_ns);
    bool ended_turn = turn_ended_ns >= callback->seen_ns;
    uint64_t end_ns =
        ended_turn ? turn_ended_ns : callback->seen_ns + wh_since(callback->seen_ns, now) / 2;
    if (is_long(callback, end_ns) && loop->seen.is_likely && ended_count < WH_LENGTH(ended)) {
        /* A window's user waits on it at all times. */
        callback->event.in_demand = has_successor || loop->sort == WH_POLLS_BY_PROXY ||
                                    (ended_turn && WH_LOAD(loop->was_in_demand));
        ended[ended_count++] = event_of(callback, end_ns);
    }
    *callback = (struct wh_live_callback){0};
}

static void end_past_callback(struct wh_live_loop *loop, uint64_t now)
{
    const struct wh_callback_event *event = &loop->seen.callback.event;
    if (event->start_ns && event->turn != WH_LOAD(loop->turns))
        end_callback(loop, false, now);
}

static void begin_callback(const struct sample *sample)
{
    struct wh_live_loop *loop = sample->loop;
    uint64_t since_ns = wh_loop_deaf_since(loop, sample->left_ns);
    uint64_t before_ns = loop->seen.sampled_ns;
    loop->seen.callback.event = (struct wh_callback_event){
        .loop = loop->seen.id,
        .thread = actor_on(sample->thread),
        .start_ns = before_ns > since_ns ? before_ns + (sample->now - before_ns) / 2 : since_ns,
        .turn = sample->turn,
        .waits = loop->waits,
    };
}

/* What the thread is doing. One that has the GIL and `has_run` of late is not worth a look. */
static void describe(const struct sample *sample, bool has_run, struct wh_tally_key *key)
{
    const struct wh_live_thread *thread = sample->thread;
    struct wh_wait wait;
    if (wh_copy_wait(&thread->gil.wait, &wait) || wh_copy_wait(&thread->actor.wait, &wait)) {
        key->activity = WH_DOING_WAIT;
        key->resource = wh_resource_id(wait.awaited.resource);
        key->op = wait.awaited.op;
    } else if (WH_LOAD(thread->collection.is_on)) {
        key->activity = WH_DOING_GC;
    } else if (key->state == WH_GIL_HELD && has_run) {
        key->activity = WH_DOING_COMPUTE;
    } else {
        key->activity = wh_kernel_call(thread->tid).activity;
    }
}

/* To lack a core or the GIL is not the callback's doing, nor is a new thread's slow start. */
static uint64_t own_part(const struct wh_tally_key *key, uint64_t cpu_ns, uint64_t interval_ns)
{
    bool is_ready = key->activity == WH_DOING_COMPUTE || key->activity == WH_DOING_GC ||
                    key->state == WH_GIL_WAIT || key->op == WH_OP_START;
    return is_ready ? wh_min(cpu_ns, interval_ns) : interval_ns;
}

static void follow_callback(const struct sample *sample, struct wh_tally_key *key)
{
    struct wh_live_loop *loop = sample->loop;
    struct wh_live_callback *callback = &loop->seen.callback;
    uint64_t cpu_ns = wh_clock_read(sample->thread->cpu_clock);
    uint64_t ran_ns = wh_since(callback->cpu_ns, cpu_ns);
    describe(sample, 2 * ran_ns > sample->interval_ns, key);
    if (callback->event.start_ns) {
        uint64_t passed_ns = wh_since(callback->seen_ns, sample->now);
        uint64_t stopped_ns = wh_since(sample->interval_ns, sample->now - loop->seen.sampled_ns);
        callback->sampled_ns += passed_ns;
        callback->own_ns += own_part(key, ran_ns, wh_since(stopped_ns, passed_ns));
    } else {
        begin_callback(sample);
    }
    callback->cpu_ns = cpu_ns;
    callback->seen_ns = sample->now;
    callback->activation = sample->at.activation ?: callback->activation;
    wh_cast_vote(&callback->event.stack, &callback->votes, key->stack);
    if (callback->event.stack == key->stack)
        callback->event.base = sample->at.base;
    key->is_long = is_long(callback, sample->now);
}

/* Samples */

static bool is_stopped(const struct wh_live_loop *loop, uint64_t turn)
{
    return loop->seen.stopped_turn == turn;
}

/* The present turn, as far as samples have shown the loop to be running. */
static uint64_t open_turn_ns(const struct wh_live_loop *loop, uint64_t from_ns)
{
    uint64_t left_ns = WH_LOAD(loop->left_ns), turn = WH_LOAD(loop->turns);
    if (!left_ns || loop->seen.running_turn != turn || is_stopped(loop, turn))
        return 0;
    return wh_since(wh_max(wh_loop_deaf_since(loop, left_ns), from_ns), loop->seen.running_ns);
}

static void stop(const struct sample *sample)
{
    struct wh_live_loop *loop = sample->loop;
    end_callback(loop, false, sample->now);
    loop->seen.deaf_ns += open_turn_ns(loop, WH_LOAD(wh_clock.recording_since_ns));
    loop->seen.last_turn_ns = wh_max(loop->seen.last_turn_ns, open_turn_ns(loop, 0));
    WH_STORE(loop->seen.stopped_turn, sample->turn);
}

static void go_on(const struct sample *sample)
{
    struct wh_live_loop *loop = sample->loop;
    const struct wh_whereabouts *at = &sample->at;
    if (is_stopped(loop, sample->turn)) {
        WH_STORE(loop->seen.restarted_ns, sample->now - sample->interval_ns / 2);
        WH_STORE(loop->seen.stopped_turn, 0);
    }
    WH_STORE(loop->seen.running_turn, sample->turn);
    loop->seen.running_ns = sample->now;
    loop->seen.calls_back |= at->is_dispatched;

    struct wh_live_callback *callback = &loop->seen.callback;
    if (at->where == WH_IN_LOOP_ITSELF ||
        (at->activation && callback->activation && at->activation != callback->activation))
        end_callback(loop, true, sample->now);
    struct wh_tally_key key = {.type = WH_EVENT_loop_sample,
                               .thread = actor_on(sample->thread),
                               .stack = sample->thread->seen.stack,
                               .state = sample->thread->seen.state,
                               .other = loop->seen.id,
                               .other_stack = at->base};
    if (at->where == WH_IN_CALLBACK)
        follow_callback(sample, &key);
    else
        describe(sample, true, &key);
    wh_judge_loop(sample->thread, loop, key.is_long, sample->now);
    callback->event.serves = loop->seen.serves;
    if (loop->seen.is_likely)
        wh_tally(&key, 1,
                 wh_min(sample->interval_ns, wh_since(sample->thread->start_ns, sample->now)));
}

/* Two loops of one library look alike on the stack, and the later to poll is the one that runs. */
static bool is_superseded(const struct wh_live_thread *thread, const struct wh_live_loop *loop)
{
    WH_EACH_LOOP (other, thread)
        if (other->code.start == loop->code.start && other->seen.function == loop->seen.function &&
            WH_LOAD(other->came_ns) > WH_LOAD(loop->came_ns))
            return true;
    return false;
}

/* A greenlet has a stack of its own. The main one is the program itself, unless others wait. */
static bool runs_task_for(const struct wh_live_thread *thread, const struct wh_live_loop *loop)
{
    return WH_LOAD(wh_py.has_greenlets) && WH_LOAD(thread->tasks.running) &&
           (!WH_LOAD(thread->greenlets.is_in_main) || loop->seen.serves ||
            WH_LOAD(thread->greenlets.alive) > 1);
}

static void sample_turn(struct sample *sample)
{
    struct wh_live_loop *loop = sample->loop;
    uint32_t stack = sample->thread->seen.stack;
    if (!is_superseded(sample->thread, loop))
        sample->at = wh_whereabouts_of(sample->thread, loop);
    if (sample->at.where == WH_ON_OTHER_STACK && stack && runs_task_for(sample->thread, loop))
        sample->at = (struct wh_whereabouts){WH_IN_CALLBACK, .is_dispatched = true};
    /* A task's step is known exactly, whatever its frames say. */
    const struct wh_live_task *task = WH_LOAD(sample->thread->tasks.running);
    if (task && sample->at.where == WH_IN_CALLBACK)
        sample->at.activation = WH_LOAD(task->since_ns);
    /* A stack is never torn in the same way twice. */
    bool is_sure = sample->at.where != WH_ON_OTHER_STACK || stack == loop->seen.strange_stack;
    loop->seen.strange_stack = stack;
    if (sample->at.where >= WH_IN_LOOP_ITSELF)
        go_on(sample);
    else if (is_sure && !is_stopped(loop, sample->turn))
        stop(sample);
}

/* Starts afresh if the record, or its descriptor, has gone to another. False if it is not ready. */
static bool identify(struct wh_live_loop *loop)
{
    uint32_t generation = WH_LOAD(loop->generation), function = wh_function_of_loop(loop);
    if (!generation || !WH_LOAD(loop->turns) || !WH_LOAD(loop->home))
        return false;
    bool is_new = generation != loop->seen.generation;
    if (is_new || function != loop->seen.function) {
        struct wh_loop_event emitted = is_new ? (struct wh_loop_event){0} : loop->seen.emitted;
        loop->seen = (__typeof__(loop->seen)){
            .generation = generation, .id = ++last_id, .function = function, .emitted = emitted};
    }
    if (is_new)
        memset(loop->deafness.emitted, 0, sizeof loop->deafness.emitted);
    return true;
}

bool wh_loops_have_turned(const struct wh_live_thread *thread)
{
    WH_EACH_LOOP (loop, thread)
        if (wh_max(WH_LOAD(loop->came_ns), WH_LOAD(loop->left_ns)) > loop->seen.sampled_ns)
            return true;
    return false;
}

void wh_sample_loops(struct wh_live_thread *thread, uint64_t now, uint64_t interval_ns)
{
    WH_EACH_LOOP (loop, thread) {
        struct sample sample = {thread, loop, now, interval_ns, .turn = WH_LOAD(loop->turns)};
        sample.left_ns = WH_LOAD(loop->left_ns);
        /* The stack was read after `now`, so it tells of a state that began before. */
        bool is_steady = wh_max(sample.left_ns, WH_LOAD(loop->came_ns)) < now;
        if (is_steady && !sample.left_ns && thread->seen.stack)
            WH_STORE(loop->home, thread->seen.stack);
        if (!identify(loop))
            continue;
        end_past_callback(loop, now);
        if (is_steady && sample.left_ns)
            sample_turn(&sample);
        else if (!sample.left_ns || loop->seen.stopped_turn + 1 < sample.turn)
            wh_judge_loop(thread, loop, false, now);
        loop->seen.sampled_ns = now;
    }
}

/* Events */

static void emit_callback(struct wh_callback_event event)
{
    wh_define_stack(event.stack);
    wh_define_stack(event.base);
    wh_emit(&(struct wh_event){.type = WH_EVENT_callback, .callback = event});
}

static void emit_loop(const struct wh_live_thread *thread, struct wh_live_loop *loop, bool baseline,
                      uint64_t now)
{
    struct wh_loop_event *emitted = &loop->seen.emitted;
    uint64_t deaf_ns = WH_LOAD(loop->deaf_ns) + loop->seen.deaf_ns;
    deaf_ns += open_turn_ns(loop, WH_LOAD(wh_clock.recording_since_ns));
    struct wh_gains gains;
    wh_histogram_drain(&loop->deafness, &gains);
    if (loop->seen.last_turn_ns)
        wh_gains_add(&gains, WH_SWAP(loop->seen.last_turn_ns, 0));
    struct wh_loop_event event = {
        .loop = loop->seen.id,
        .thread = thread->id,
        .proven = loop->seen.is_proven,
        .listens = loop->seen.listens,
        .turns = wh_total_drain(&emitted->turns, WH_LOAD(loop->turns)),
        .waits = wh_total_drain(&emitted->waits, WH_LOAD(loop->waits)),
        .listening_ns = wh_total_drain(&emitted->listening_ns,
                                       wh_stopwatch_read(WH_LOAD(loop->listening), now)),
        .deaf_ns = wh_total_drain(&emitted->deaf_ns, deaf_ns),
        .open_ns = open_turn_ns(loop, 0),
        .all_waits = emitted->waits,
        .longest_ns = gains.longest_ns,
        .buckets = {gains.buckets, gains.length},
        .counts = {gains.counts, gains.length},
    };
    bool was_open = WH_SWAP(emitted->open_ns, event.open_ns);
    if (baseline || !(event.listening_ns || event.deaf_ns || was_open))
        return;
    event.stack = wh_define_stack(WH_LOAD(loop->home));
    wh_emit(&(struct wh_event){.type = WH_EVENT_loop, .loop = event});
    const struct wh_live_callback *callback = &loop->seen.callback;
    if (is_long(callback, callback->seen_ns)) {
        struct wh_callback_event open = event_of(callback, callback->seen_ns);
        open.open = true;
        emit_callback(open);
    }
}

void wh_emit_loops(struct wh_live_thread *thread, bool has_ended, bool baseline)
{
    WH_EACH_LOOP (loop, thread) {
        if (!identify(loop))
            continue;
        uint64_t now = has_ended ? thread->end_ns : wh_now();
        if (baseline) {
            loop->seen.callback = (struct wh_live_callback){0};
            loop->seen.sampled_ns = 0;
            WH_STORE(loop->seen.running_turn, 0);
        }
        if (has_ended)
            stop(&(struct sample){thread, loop, now, .turn = WH_LOAD(loop->turns)});
        end_past_callback(loop, now);
        if (baseline || loop->seen.is_likely)
            emit_loop(thread, loop, baseline, now);
    }
}

void wh_emit_ended_callbacks(bool baseline)
{
    for (size_t i = 0; i < ended_count && !baseline; i++)
        emit_callback(ended[i]);
    ended_count = 0;
}
