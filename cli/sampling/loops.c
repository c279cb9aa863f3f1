/* Follows asyncio's event loops by their frames, and the callbacks that keep them from polling. */
#include "cli/sampling/sampled.h"
#include "probes/thresholds.h"

static bool is_in(const struct wh_seen_stack *frame, const char *file, const char *name)
{
    return frame && g_str_equal(frame->function->name, name) &&
           g_str_has_suffix(frame->function->file, file);
}

static bool is_polling(const struct wh_sampled_actor *thread)
{
    return thread->syscall.start_ns && thread->activity == WH_DOING_IO;
}

static uint32_t count_tasks(const struct wh_sampled_actor *thread)
{
    uint32_t count = 0;
    WH_EACH (const struct wh_sampled_role, role, thread->roles)
        count += role->tally.alive;
    return count;
}

struct loop_place {
    enum {
        OUT_OF_LOOP,
        IN_POLL,
        IN_LOOP_ITSELF,
        IN_CALLBACK,
    } where;
    const struct wh_seen_stack *base; /* the part of the stack that is the loop's own */
};

/* A native loop has no frames. It polls and calls back within the call that runs it. */
static struct loop_place place_of(const struct wh_sampled_actor *thread)
{
    const struct wh_seen_stack *callee = NULL;
    for (const struct wh_seen_stack *frame = thread->stack; frame;
         callee = frame, frame = frame->caller) {
        if (is_in(frame, "/asyncio/base_events.py", "_run_once")) {
            if (is_in(callee, "/asyncio/events.py", "_run"))
                return (struct loop_place){callee == thread->stack ? IN_LOOP_ITSELF : IN_CALLBACK,
                                           callee};
            return (struct loop_place){
                is_in(callee, "/selectors.py", "select") ? IN_POLL : IN_LOOP_ITSELF, thread->stack};
        }
        bool runs_loop = frame == thread->loop.poll ||
                         (count_tasks(thread) && is_in(frame, "/asyncio/runners.py", "run"));
        if (runs_loop)
            return (struct loop_place){callee               ? IN_CALLBACK
                                       : is_polling(thread) ? IN_POLL
                                                            : IN_LOOP_ITSELF,
                                       frame};
    }
    bool polls_for_tasks = is_polling(thread) && thread->syscall.subject_count > 1 &&
                           count_tasks(thread) && !thread->running_role;
    return (struct loop_place){polls_for_tasks ? IN_POLL : OUT_OF_LOOP, thread->stack};
}

/* The first look at it may stand for far more time than it had taken by then. */
static bool is_long(const struct wh_sampled_loop *loop)
{
    return loop->callback.start_ns && loop->sure_ns >= WH_LONG_CALLBACK_NS;
}

static struct wh_event callback_event(struct wh_sampled *sampled,
                                      const struct wh_sampled_loop *loop)
{
    struct wh_event event = {WH_EVENT_callback, .callback = loop->callback};
    event.callback.stack = wh_stack_id(sampled, loop->running.stack);
    event.callback.base = wh_stack_id(sampled, loop->base);
    return event;
}

static void end_callback(struct wh_sampled *sampled, struct wh_sampled_loop *loop)
{
    if (is_long(loop)) {
        struct wh_event event = callback_event(sampled, loop);
        g_array_append_val(sampled->examples, event);
        loop->event.longest_ns = MAX(loop->event.longest_ns, loop->callback.duration_ns);
    }
    loop->callback.start_ns = 0;
}

static void follow_callback(struct wh_sampled *sampled, struct wh_sampled_actor *thread,
                            const struct wh_seen_actor *seen, const struct wh_seen_stack *base)
{
    struct wh_sampled_loop *loop = &thread->loop;
    uint64_t time_ns = sampled->now_ns - sampled->before_ns;
    if (thread->has_run && (!seen->callback || seen->callback != loop->identity))
        end_callback(sampled, loop);
    if (loop->callback.start_ns) {
        loop->sure_ns += time_ns;
    } else {
        /* A loop that has other tasks has polled, though that was not seen. */
        bool has_others = count_tasks(thread) > 1;
        loop->callback =
            (struct wh_callback_event){.loop = loop->event.loop,
                                       thread->id,
                                       .start_ns = wh_start_after(sampled, sampled->before_ns),
                                       .turn = ++loop->turns + 1,
                                       .waits = loop->event.all_waits ?: has_others,
                                       .serves = loop->event.listens};
        loop->sure_ns = loop->running.votes = 0;
        time_ns = sampled->now_ns - loop->callback.start_ns;
    }
    loop->identity = seen->callback;
    loop->base = base;
    loop->callback.thread = thread->running_role ?: loop->callback.thread;
    loop->callback.duration_ns += time_ns;
    if (thread->state != WH_GIL_WAIT && !sampled->stopped_since_ns)
        loop->callback.own_ns += wh_minus(time_ns, thread->lacked_core_ns);
    wh_vote(&loop->running, thread->stack);
}

static void follow_poll(struct wh_sampled_actor *thread, uint64_t time_ns)
{
    struct wh_sampled_loop *loop = &thread->loop;
    loop->event.listening_ns += time_ns;
    if (!is_polling(thread))
        return;
    loop->poll = thread->stack;
    loop->event.listens |= thread->syscall.subjects[0].subject == WH_ON_LISTENER;
    loop->event.waits += thread->has_run;
    loop->event.all_waits += thread->has_run;
}

void wh_follow_loop(struct wh_sampled *sampled, struct wh_sampled_actor *thread,
                    const struct wh_seen_actor *seen)
{
    struct wh_sampled_loop *loop = &thread->loop;
    struct loop_place place = place_of(thread);
    uint64_t time_ns = sampled->now_ns - sampled->before_ns;
    if (place.where != IN_CALLBACK)
        end_callback(sampled, loop);
    if (place.where == OUT_OF_LOOP)
        return;
    if (!loop->event.loop)
        loop->event = (struct wh_loop_event){++sampled->last_id, thread->id, .proven = true};
    loop->home = loop->poll ?: loop->home ?: place.base;
    if (place.where == IN_POLL && thread->state != WH_GIL_WAIT) {
        follow_poll(thread, time_ns);
        return;
    }
    if (place.where == IN_CALLBACK)
        follow_callback(sampled, thread, seen, place.base);
    loop->event.deaf_ns += time_ns;
    uint32_t actor = loop->callback.start_ns ? loop->callback.thread : thread->id;
    if (time_ns)
        WH_TALLY(sampled, loop_sample, 1, time_ns, loop->event.loop, actor,
                 wh_stack_id(sampled, thread->stack), wh_stack_id(sampled, place.base),
                 thread->state, thread->activity, wh_resource_id(thread->wait.instance),
                 .is_long = is_long(loop));
}

void wh_tell_of_loop(struct wh_sampled *sampled, struct wh_sampled_actor *thread, GArray *events)
{
    struct wh_sampled_loop *loop = &thread->loop;
    if (thread->totals.ended)
        end_callback(sampled, loop);
    struct wh_event event = {WH_EVENT_loop, .loop = loop->event};
    loop->event.open_ns = event.loop.open_ns = is_long(loop) ? loop->callback.duration_ns : 0;
    if (!event.loop.loop)
        return;
    event.loop.stack = wh_stack_id(sampled, loop->home);
    g_array_append_val(events, event);
    loop->event.waits = loop->event.listening_ns = loop->event.deaf_ns = loop->event.longest_ns = 0;
    if (is_long(loop)) {
        event = callback_event(sampled, loop);
        event.callback.open = true;
        g_array_append_val(events, event);
    }
}
