/*
 * The history tells what each wait went back to, but may lack short waits, and knows work only by
 * samples. The request's own times are exact. So they divide all that the history leaves open.
 */
#include "analysis/requests/story.h"

#include "analysis/explain/walk.h"
#include "analysis/model/services.h"
#include "analysis/model/shared.h"

static const uint64_t SHORTEST_BLOCKAGE_NS = 10000000;

/* A story in the making. */
struct draft {
    const struct wh_request *request;
    GArray *story;
    GArray *samples; /* a story of its thread's own work, which is rough */
    /* What is left of the request's own figures. */
    uint64_t left_ns[WH_STATES];
    struct wh_request_wait waits[WH_MOST_REQUEST_WAITS];
    uint64_t open_ns; /* the time that the history says nothing of */
};

/* One instant */

static struct wh_request_culprit culprit_at(struct wh_instant *instant, uint32_t index)
{
    const struct wh_link *link = &instant->chain.part.links[index];
    const struct wh_example *wait = index ? instant->seen[index - 1] : NULL;
    const struct wh_example *hold = wait && wait->op == WH_OP_ACQUIRE
                                        ? wh_hold_at(wait, instant->at_ns, &instant->until_ns)
                                        : NULL;
    const struct wh_stack *acquired = hold && hold->actor == link->actor ? hold->stack : NULL;
    return (struct wh_request_culprit){
        {.actor = link->actor,
         .stack = link->stack ?: acquired,
         .acquired_stack = acquired,
         .request = wh_request_at(link->actor, instant->at_ns, &instant->until_ns)},
        .syscall = link->syscall,
    };
}

/* Blames the actor at that link, and the one that its own wait goes back to. */
static void add_wait(GArray *story, struct wh_request_part like, struct wh_instant *instant,
                     uint32_t index)
{
    const struct wh_part *chain = &instant->chain.part;
    struct wh_request_culprit culprits[2] = {0};
    uint32_t root = index;
    while (root + 1 < chain->length && chain->links[root].resource &&
           !wh_is_gil(chain->links[root].resource))
        root++;
    if (index < chain->length)
        culprits[0] = culprit_at(instant, index);
    if (root > index) {
        culprits[1] = culprit_at(instant, root);
        culprits[1].through = chain->links[index].resource;
    }
    struct wh_request_part *part = wh_story_part(story, like);
    part->time_ns += instant->until_ns - instant->at_ns;
    for (size_t i = 0; i < G_N_ELEMENTS(culprits) && culprits[i].party.actor; i++)
        wh_part_blame(part, culprits[i], instant->until_ns - instant->at_ns);
}

static struct wh_request_part queued_in(const struct wh_resource *queue)
{
    return (struct wh_request_part){WH_QUEUE_WAIT, queue, .delay = WH_IN_QUEUE};
}

/*
 * The link to blame while an item sits in `queue`, given that of the worker which takes it in the
 * end; past the chain's end for nobody. A worker that is only on its way to the item is no cause.
 */
static uint32_t cause_of_queueing(struct wh_instant *instant, uint32_t worker,
                                  const struct wh_resource *queue)
{
    const struct wh_part *chain = &instant->chain.part;
    const struct wh_example *seen = queue ? instant->seen[worker] : NULL;
    if (wh_request_at(chain->links[worker].actor, instant->at_ns, &instant->until_ns))
        return worker;
    if (seen && seen->state == WH_GIL_WAIT)
        return worker + 1;
    return seen && seen->resource != queue && wh_past_library(seen->stack) ? worker : chain->length;
}

/*
 * Whether the task was kept from running by another's step; if so, `instant` is now that one's. A
 * task that only yields is ready at once. One that runs soon after a long step was most likely
 * ready before that ended, though when is not known.
 */
static bool is_behind_step(struct wh_instant *instant, uint32_t index)
{
    const struct wh_actor *task = instant->chain.part.links[index].actor;
    const struct wh_example *seen = instant->seen[index];
    if (!task->role || (seen && seen->actor != task) || index + 1 < instant->chain.part.length)
        return false;
    const struct wh_service *step = wh_step_at(task->thread, instant->at_ns, &instant->until_ns);
    if (!step || step->task == task)
        return false;
    uint64_t length_ns = step->end_ns - step->start_ns;
    if (seen && (length_ns < SHORTEST_BLOCKAGE_NS ||
                 wh_example_end(seen) > step->end_ns + MAX(length_ns / 4, SHORTEST_BLOCKAGE_NS)))
        return false;
    wh_explain_instant(instant, step->task, instant->at_ns, instant->until_ns);
    return true;
}

static bool helps_now(const struct wh_request *request, const struct wh_actor *actor,
                      struct wh_instant *instant)
{
    const struct wh_service *help = wh_help_for(request, actor, instant->at_ns, &instant->until_ns);
    return help && help->start_ns <= instant->at_ns;
}

/* A helper that has a lock is a culprit like any other. */
static bool is_for_work(const struct wh_example *wait)
{
    return wait && wait->state != WH_LOCK_WAIT && wait->state != WH_GIL_WAIT;
}

/* The first in line at a queue between processes is known only by its hold. */
static enum wh_state state_of(const struct wh_example *seen)
{
    return seen->type == WH_EXAMPLE_HOLD ? WH_QUEUE_WAIT : seen->state;
}

/* Where it waits for a helper, the time goes on what that one does. False if nothing is known. */
static bool add_instant(GArray *story, const struct wh_request *request, struct wh_instant *instant)
{
    const struct wh_part *chain = &instant->chain.part;
    uint32_t index = 0;
    for (; index + 1 < chain->length && is_for_work(instant->seen[index]); index++) {
        const struct wh_service *help =
            wh_help_for(request, chain->links[index + 1].actor, instant->at_ns, &instant->until_ns);
        if (help && help->start_ns > instant->at_ns && help->queue) {
            add_wait(story, queued_in(help->queue), instant,
                     cause_of_queueing(instant, index + 1, help->queue));
            return true;
        }
        if (!help || help->start_ns > instant->at_ns)
            break;
    }
    if (is_behind_step(instant, index)) {
        index = 0;
        if (!helps_now(request, chain->links[0].actor, instant)) {
            add_wait(story, (struct wh_request_part){WH_QUEUE_WAIT, .delay = WH_BEHIND_STEP},
                     instant, 0);
            return true;
        }
    }
    /* If nothing is known of the helper, the wait for it is all there is to tell. */
    if (index && !instant->seen[index])
        index--;
    const struct wh_example *seen = instant->seen[index];
    const struct wh_resource *resource = chain->links[index].resource;
    if (seen)
        add_wait(story, (struct wh_request_part){.state = state_of(seen), .resource = resource},
                 instant, resource ? index + 1 : index);
    return seen;
}

/* The whole */

static void deduct(struct draft *draft, const struct wh_example *seen, uint64_t time_ns)
{
    enum wh_state state =
        seen->state == WH_NOGIL_CPU || seen->type == WH_EXAMPLE_HOLD ? WH_BLOCKED : seen->state;
    draft->left_ns[state] = wh_minus(draft->left_ns[state], time_ns);
    for (struct wh_request_wait *wait = draft->waits; wait < draft->waits + WH_MOST_REQUEST_WAITS;
         wait++) {
        uint64_t own_ns = wait->resource == seen->resource && wait->state == state
                              ? MIN(wait->time_ns, time_ns)
                              : 0;
        wait->time_ns -= own_ns;
        time_ns -= own_ns;
    }
}

static void tell_service(struct draft *draft, uint64_t from_ns, uint64_t to_ns)
{
    const struct wh_request *request = draft->request;
    for (struct wh_instant instant; from_ns < to_ns; from_ns = instant.until_ns) {
        wh_explain_instant(&instant, request->actor, from_ns, to_ns);
        const struct wh_example *seen = instant.seen[0];
        bool is_rough = seen && !seen->resource && !request->actor->role && !request->unfinished;
        if (add_instant(is_rough ? draft->samples : draft->story, request, &instant) && !is_rough)
            deduct(draft, seen ?: &(struct wh_example){.state = WH_BLOCKED},
                   instant.until_ns - from_ns);
        else
            draft->open_ns += instant.until_ns - from_ns;
    }
}

/*
 * Once the helper that responds has begun, the request's own task only stands by, as to hear of a
 * client that leaves. Returns when that is.
 */
static uint64_t tell_response(struct draft *draft, uint64_t from_ns, uint64_t to_ns)
{
    const struct wh_request *request = draft->request;
    uint64_t until_ns = to_ns;
    const struct wh_service *help =
        request->responder ? wh_help_for(request, request->responder, from_ns, &until_ns) : NULL;
    from_ns = help ? CLAMP(help->start_ns, from_ns, to_ns) : to_ns;
    struct wh_instant instant;
    for (uint64_t at_ns = from_ns; at_ns < to_ns; at_ns = instant.until_ns) {
        wh_explain_instant(&instant, request->actor, at_ns, to_ns);
        const struct wh_example *own = instant.seen[0];
        wh_explain_instant(&instant, request->responder, at_ns, instant.until_ns);
        if (!add_instant(draft->story, request, &instant))
            wh_story_part(draft->story, (struct wh_request_part){.state = WH_UNKNOWN_STATE})
                ->time_ns += instant.until_ns - at_ns;
        if (own)
            deduct(draft, own, instant.until_ns - at_ns);
    }
    return from_ns;
}

/* It waited for the worker that took it in the end, which had other work meanwhile. */
static void tell_queueing(struct draft *draft, uint64_t from_ns, uint64_t to_ns)
{
    const struct wh_request *request = draft->request;
    struct wh_request_part like = queued_in(request->queue);
    for (struct wh_instant instant; from_ns < to_ns; from_ns = instant.until_ns) {
        const struct wh_actor *worker = &request->actor->thread->actor;
        uint64_t until_ns = to_ns;
        const struct wh_service *step = wh_step_at(worker->thread, from_ns, &until_ns);
        wh_explain_instant(&instant, step ? step->task : worker, from_ns, until_ns);
        add_wait(draft->story, like, &instant,
                 step ? 0 : cause_of_queueing(&instant, 0, request->queue));
    }
    wh_story_part(draft->story, like)->time_ns = request->queued_ns;
}

static void add_work(struct draft *draft, enum wh_state state, uint64_t time_ns)
{
    uint64_t sampled_ns = 0;
    WH_EACH_IN (const struct wh_request_part, sample, draft->samples)
        sampled_ns +=
            (sample->state == WH_GIL_HELD) == (state == WH_GIL_HELD) ? sample->time_ns : 0;
    WH_EACH_IN (const struct wh_request_part, sample, draft->samples) {
        if ((sample->state == WH_GIL_HELD) != (state == WH_GIL_HELD))
            continue;
        uint64_t share_ns = wh_scale(time_ns, sample->time_ns, sampled_ns);
        wh_part_add_share(wh_story_part(draft->story, *sample), sample, share_ns);
        time_ns -= share_ns;
        sampled_ns -= sample->time_ns;
    }
    /* Where there is no GIL, only a sample tells running from being blocked. */
    bool is_known = state != WH_BLOCKED || draft->request->actor->role ||
                    draft->request->actor->thread->process->gils;
    wh_story_part(draft->story,
                  (struct wh_request_part){.state = is_known ? state : WH_UNKNOWN_STATE})
        ->time_ns += time_ns;
}

static const struct wh_resource *gil_of(const struct wh_process *process)
{
    WH_EACH (const struct wh_resource, resource, process->resources)
        if (wh_is_gil(resource) && process->gils == 1)
            return resource;
    return NULL;
}

static void add_waits(struct draft *draft, enum wh_state state, uint64_t time_ns)
{
    for (const struct wh_request_wait *wait = draft->waits;
         wait < draft->waits + WH_MOST_REQUEST_WAITS; wait++) {
        uint64_t own_ns = wait->state == state ? MIN(wait->time_ns, time_ns) : 0;
        wh_story_part(draft->story,
                      (struct wh_request_part){.state = state, .resource = wait->resource})
            ->time_ns += own_ns;
        time_ns -= own_ns;
    }
    const struct wh_resource *gil =
        state == WH_GIL_WAIT ? gil_of(draft->request->actor->thread->process) : NULL;
    wh_story_part(draft->story, (struct wh_request_part){.state = state, .resource = gil})
        ->time_ns += time_ns;
}

static void divide_open_time(struct draft *draft)
{
    uint64_t open_ns = draft->open_ns, left_ns = 0;
    for (int state = 0; state < WH_STATES && !draft->request->unfinished; state++)
        left_ns += draft->left_ns[state];
    for (int state = 0; state < WH_STATES && left_ns; state++) {
        uint64_t share_ns = wh_scale(open_ns, draft->left_ns[state], left_ns);
        if (share_ns)
            (wh_is_waiting(state) ? add_waits : add_work)(draft, state, share_ns);
        open_ns -= share_ns;
        left_ns -= draft->left_ns[state];
    }
    wh_story_part(draft->story, (struct wh_request_part){.state = WH_UNKNOWN_STATE})->time_ns +=
        open_ns;
}

GArray *wh_story_of(const struct wh_request *request)
{
    g_autoptr(GArray) samples = wh_story_new();
    struct draft draft = {request, wh_story_new(), samples,
                          .open_ns = wh_minus(request->earlier_ns, request->queued_ns)};
    memcpy(draft.left_ns, request->time_ns, sizeof draft.left_ns);
    memcpy(draft.waits, request->waits, sizeof draft.waits);
    uint64_t served_ns = request->start_ns + wh_minus(request->queued_ns, request->earlier_ns);
    tell_queueing(&draft, request->start_ns, served_ns);
    uint64_t end_ns = request->start_ns + request->duration_ns - request->earlier_ns;
    tell_service(&draft, served_ns, tell_response(&draft, served_ns, end_ns));
    divide_open_time(&draft);
    wh_story_finish(draft.story);
    return draft.story;
}
