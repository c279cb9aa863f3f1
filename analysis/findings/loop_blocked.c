/* loop_blocked: one callback or task kept an event loop from its others. A finding a callback. */
#include "analysis/explain/walk.h"
#include "analysis/findings/roots.h"
#include "analysis/findings/rule.h"

/* Callbacks that are each too brief for a spike must take this much of their loops' time. */
static const uint64_t LEAST_NS = 200 * WH_MS;
static const double LEAST_SHARE_IF_LONG = 0.1;
static const double LEAST_SHARE_IF_BLOCKING = 0.25;
static const uint64_t LEAST_BLOCKING_SAMPLES = 20;

/* One function, as the callback of any of a process's loops. */
struct suspect {
    const struct wh_stack *entry;
    GPtrArray *loops;       /* that it ran on */
    struct wh_times *lost;  /* to its long calls, by the loop's thread */
    GArray *calls;          /* struct wh_callback: the longest of those */
    uint64_t count, own_ns; /* of its long calls */
    struct wh_callback worst;
    const struct wh_stack *worst_stack;
    bool has_victims;

    GPtrArray *samples, *long_samples; /* struct wh_tally */
    struct wh_times *blocked;          /* asleep, in I/O or waiting, in calls of any length */
    uint64_t blocked_samples;
};

static void free_suspect(void *pointer)
{
    struct suspect *suspect = pointer;
    WH_UNREF(g_ptr_array, suspect->loops, suspect->samples, suspect->long_samples);
    g_array_unref(suspect->calls);
    wh_times_free(suspect->lost);
    wh_times_free(suspect->blocked);
    g_free(suspect);
}

struct line_up {
    GPtrArray *suspects;
    GHashTable *by_function;
};

static struct suspect *suspect_at(struct line_up *line_up, const struct wh_loop *loop,
                                  const struct wh_stack *entry)
{
    struct suspect *suspect = g_hash_table_lookup(line_up->by_function, entry->function);
    if (!suspect) {
        suspect = g_new(struct suspect, 1);
        *suspect = (struct suspect){entry,
                                    g_ptr_array_new(),
                                    wh_times_new(),
                                    WH_ARRAY_OF(struct wh_callback),
                                    .samples = g_ptr_array_new(),
                                    g_ptr_array_new(),
                                    wh_times_new()};
        g_hash_table_insert(line_up->by_function, (void *)entry->function, suspect);
        g_ptr_array_add(line_up->suspects, suspect);
    }
    if (!suspect->loops->len || suspect->loops->pdata[suspect->loops->len - 1] != loop)
        g_ptr_array_add(suspect->loops, (void *)loop);
    return suspect;
}

/* What counts */

/* If a loop never waits in its poll, a sleep in its own body is its way to idle. */
static bool is_callback(const struct wh_loop *loop, const struct wh_callback_place *place)
{
    return place->entry && (!place->is_in_place || loop->waits);
}

static bool is_beside_the_point(const struct wh_inquiry *inquiry, const struct wh_loop *loop,
                                const struct wh_long_callbacks *callbacks)
{
    const struct wh_callback *longest = callbacks->longest;
    /* A server is starting up or shutting down. From outside, its listener is found only later. */
    if (loop->listens && !callbacks->serves &&
        !(inquiry->process->from_outside && callbacks->waits_before))
        return true;
    if (!longest->is_open)
        return false;
    /* What follows a loop in its own function looks like a callback that never returns. */
    const struct wh_stack *polls = wh_stack_user_frame(loop->stack);
    bool may_have_ended = polls && (polls == loop->stack || polls == loop->stack->caller) &&
                          !wh_line_equal(polls, callbacks->place.stack) &&
                          callbacks->place.is_in_place;
    return (may_have_ended && inquiry->process->ending != WH_ENDING_UNSEEN) ||
           g_hash_table_contains(inquiry->explained, longest->actor);
}

/* A loop that serves nobody may have nothing else to do, or be at its first or last step. */
static bool has_victims(const struct wh_loop *loop, const struct wh_long_callbacks *callbacks,
                        uint64_t count)
{
    if (callbacks->serves)
        return true;
    if (count > 1)
        return callbacks->in_demand ||
               callbacks->waits_before + callbacks->waits_after > count + 2 ||
               loop->waits > count + 2;
    if (callbacks->longest->is_open)
        return callbacks->waits_before;
    return callbacks->waits_before && callbacks->waits_after &&
           (callbacks->in_demand || callbacks->waits_before > 2);
}

static void add_long_calls(const struct wh_inquiry *inquiry, struct line_up *line_up,
                           const struct wh_loop *loop)
{
    g_autoptr(GPtrArray) counted = g_ptr_array_new();
    uint64_t count = 0;
    WH_EACH_IN (struct wh_long_callbacks, callbacks, loop->long_callbacks) {
        if (is_callback(loop, &callbacks->place) &&
            !is_beside_the_point(inquiry, loop, callbacks)) {
            g_ptr_array_add(counted, callbacks);
            /* Start-up and shutdown are one each, and must not pass for a habit together. */
            count += callbacks->turn > 1 && callbacks->own_ns >= callbacks->time_ns / 4
                         ? callbacks->count
                         : callbacks->count - 1;
        }
    }
    WH_EACH (const struct wh_long_callbacks, callbacks, counted) {
        struct suspect *suspect = suspect_at(line_up, loop, callbacks->place.entry);
        bool is_alone = callbacks->count == 1 && callbacks->turn <= 1;
        suspect->has_victims |= has_victims(loop, callbacks, is_alone ? 1 : count);
        suspect->count += callbacks->count;
        suspect->own_ns += callbacks->own_ns;
        wh_times_add(suspect->lost, &loop->thread->actor, callbacks->time_ns);
        g_array_append_vals(suspect->calls, callbacks->longest, WH_CALLBACKS_KEPT);
        for (int i = 0; i < WH_CALLBACKS_KEPT; i++) {
            if (callbacks->longest[i].own_ns > suspect->worst.own_ns) {
                suspect->worst = callbacks->longest[i];
                suspect->worst_stack = callbacks->place.stack;
            }
        }
    }
}

static void add_samples(struct line_up *line_up, const struct wh_loop *loop)
{
    WH_EACH_IN (struct wh_loop_sample, sample, loop->samples) {
        if (!is_callback(loop, &sample->place) || sample->tally.state == WH_GIL_WAIT)
            continue;
        struct suspect *suspect = suspect_at(line_up, loop, sample->place.entry);
        g_ptr_array_add(suspect->samples, &sample->tally);
        if (sample->is_long)
            g_ptr_array_add(suspect->long_samples, &sample->tally);
        if (wh_blocks_loop(&sample->tally) && !sample->is_long) {
            wh_times_add(suspect->blocked, &loop->thread->actor, sample->tally.time_ns);
            suspect->blocked_samples += sample->tally.count;
        }
    }
}

static uint64_t running_ns(const struct suspect *suspect)
{
    uint64_t time_ns = 0;
    WH_EACH (const struct wh_loop, loop, suspect->loops)
        time_ns += loop->listening_ns + loop->deaf_ns;
    return time_ns;
}

static bool has_harmful_long_calls(const struct suspect *suspect)
{
    return suspect->has_victims &&
           (suspect->worst.own_ns >= WH_SPIKE_NS ||
            (suspect->own_ns >= LEAST_NS &&
             wh_share(suspect->own_ns, running_ns(suspect)) >= LEAST_SHARE_IF_LONG));
}

/* Short callbacks that compute only keep a loop busy, but those that block waste its time. */
static bool blocks_in_short_calls(const struct suspect *suspect)
{
    return suspect->blocked_samples >= LEAST_BLOCKING_SAMPLES &&
           suspect->blocked->total_ns >= LEAST_NS &&
           suspect->blocked->total_ns > suspect->lost->total_ns &&
           wh_share(suspect->blocked->total_ns, running_ns(suspect)) >= LEAST_SHARE_IF_BLOCKING;
}

/* The finding */

/* A loop's samples are heaviest first. */
static const struct wh_resource *most_awaited(const GPtrArray *samples)
{
    WH_EACH (const struct wh_tally, sample, samples)
        if (sample->waits_for)
            return sample->waits_for;
    return NULL;
}

static void follow_waits(struct wh_finding *finding, const struct suspect *suspect,
                         const GPtrArray *samples)
{
    finding->upstream = most_awaited(samples);
    if (!finding->upstream)
        return;
    g_autoptr(wh_explanation) explanation = wh_explanation_new();
    uint64_t grain_ns = finding->upstream->wait_ns / WH_MOST_INSTANTS + 1;
    const struct wh_stack *line = wh_stack_user_frame(finding->activity_stack);
    WH_EACH (const struct wh_example, wait, finding->upstream->known_waits)
        if (wh_times_get(suspect->lost, &wait->actor->thread->actor) +
                wh_times_get(suspect->blocked, &wait->actor->thread->actor) &&
            wh_same_line(wait->stack, line))
            wh_explain(explanation, wait->actor, wait->start_ns, wh_example_end(wait), grain_ns);
    finding->roots = wh_roots_of(explanation->parts, 0);
}

/* Says what the kernel had the callback blocked on. */
static void tell_peer(struct wh_finding *finding)
{
    const struct wh_syscall_tally *most = NULL;
    WH_EACH_IN (const struct wh_syscall_tally, tally, finding->process->syscall_tallies)
        if (wh_line_equal(tally->stack, finding->activity_stack) && tally->syscall->subject &&
            wh_same_line(tally->stack, finding->activity_stack) &&
            (!most || tally->time_ns > most->time_ns))
            most = tally;
    if (most)
        wh_append(&finding->summary, " There it was %s.", most->syscall->words);
}

static const char *advice_for(enum wh_activity activity)
{
    switch (activity) {
    case WH_DOING_SLEEP:
        return "Use the loop's own sleep or timer, such as asyncio.sleep() or gevent.sleep(), "
               "which lets the others run meanwhile.";
    case WH_DOING_IO:
        return "Use a client that is made for this loop, or make the call in a thread, as "
               "asyncio.to_thread() does.";
    case WH_DOING_WAIT:
        return "A loop must not wait as a thread does. Use the loop's own kind of lock, queue or "
               "future, or do the waiting in a thread.";
    case WH_DOING_GC:
        return "Collect less often (gc.set_threshold), or keep fewer objects. gc.freeze() sets "
               "long-lived data aside.";
    case WH_DOING_COMPUTE:
        return "Move the work off the loop: to a thread if it releases the GIL, as "
               "asyncio.to_thread() does, or else to a process. Or give way to the loop between "
               "pieces of it.";
    default:
        return "Move the call off the loop, to a thread or a process.";
    }
}

static void describe(struct wh_finding *finding, const struct suspect *suspect, bool is_long)
{
    g_autofree char *threads = wh_name_parties(&finding->victims);
    g_autofree char *doing = wh_while_doing(finding);
    const char *name = suspect->entry->function->name;
    finding->summary = g_strdup_printf("%s%s blocked the event loop on %s%s", name,
                                       *name == '<' ? "" : "()", threads, doing);
    if (!is_long)
        wh_append(&finding->summary, ", briefly but often");
    else if (suspect->count > 1)
        wh_append(&finding->summary, ", %s times and for up to %s", wh_count(suspect->count).text,
                  wh_duration(finding->worst.duration_ns).text);
    g_autofree char *still = wh_if_unfinished(finding, ", and it was still blocked when");
    wh_append(&finding->summary, ". Nothing else on the loop could run for %s, %s of its time%s.",
              wh_duration(finding->cost_ns).text,
              wh_percent(MIN(wh_share(finding->cost_ns, running_ns(suspect)), 1)).text, still);
    if (finding->activity != WH_DOING_COMPUTE && !finding->upstream)
        tell_peer(finding);
    finding->advice = g_strdup(advice_for(finding->activity));
}

static void name_parties(struct wh_finding *finding, const struct suspect *suspect,
                         const GPtrArray *samples, const struct wh_times *lost)
{
    g_autoptr(wh_times) sampled = wh_times_of(samples);
    if (!samples->len)
        wh_times_add(sampled, suspect->worst.actor, finding->cost_ns);
    wh_share_cost(finding, sampled);
    WH_EACH_IN (struct wh_party, culprit, finding->culprits.list)
        culprit->stack = finding->activity_stack;
    wh_choose_victims(finding, lost);
    WH_EACH_IN (struct wh_party, victim, finding->victims.list)
        WH_EACH (const struct wh_loop, loop, suspect->loops)
            if (&loop->thread->actor == victim->actor)
                victim->stack = loop->stack;
}

static void report(struct wh_inquiry *inquiry, const struct suspect *suspect, bool is_long)
{
    g_autoptr(GPtrArray) samples = g_ptr_array_new();
    WH_EACH (struct wh_tally, sample,
             is_long && suspect->long_samples->len ? suspect->long_samples : suspect->samples)
        if (is_long || wh_blocks_loop(sample))
            g_ptr_array_add(samples, sample);
    const struct wh_times *lost = is_long ? suspect->lost : suspect->blocked;
    struct wh_finding *finding = wh_finding_add(inquiry, NULL);
    finding->cost_ns = lost->total_ns;
    finding->harm_ns = WH_FREEZE_WEIGHT * (double)(is_long ? suspect->own_ns : lost->total_ns);
    struct wh_conduct conduct = wh_conduct_of(samples);
    wh_finding_set_conduct(finding, &conduct);
    finding->activity_stack = finding->activity_stack ?: suspect->worst_stack;
    name_parties(finding, suspect, samples, lost);

    const struct wh_process *process = inquiry->process;
    WH_EACH_IN (const struct wh_callback, call, suspect->calls) {
        finding->stopped_ns += wh_stopped_during(&process->load, call->start_ns, call->duration_ns);
        finding->worst.unfinished |= call->is_open;
        if (call->is_open && call->duration_ns > process->end_ns - process->start_ns + WH_SPIKE_NS)
            finding->oldest_ns = call->duration_ns;
        if (call->duration_ns > finding->worst.duration_ns)
            finding->worst = (struct wh_incident){call->start_ns,
                                                  call->duration_ns,
                                                  finding->worst.unfinished,
                                                  call->actor,
                                                  &call->actor->thread->actor,
                                                  .holder_stack = finding->activity_stack};
    }
    if (finding->activity == WH_DOING_WAIT)
        follow_waits(finding, suspect, samples);
    describe(finding, suspect, is_long);
}

static void find(struct wh_inquiry *inquiry)
{
    g_autoptr(GPtrArray) suspects = g_ptr_array_new_with_free_func(free_suspect);
    g_autoptr(GHashTable) by_function = g_hash_table_new(NULL, NULL);
    struct line_up line_up = {suspects, by_function};
    WH_EACH (const struct wh_loop, loop, inquiry->process->loops) {
        add_long_calls(inquiry, &line_up, loop);
        add_samples(&line_up, loop);
    }
    WH_EACH (const struct suspect, suspect, suspects) {
        bool is_long = has_harmful_long_calls(suspect);
        if (is_long || blocks_in_short_calls(suspect))
            report(inquiry, suspect, is_long);
    }
}

const struct wh_rule wh_loop_blocked_rule = {"loop_blocked", WH_TIER_DELAY, .in_process = find};
