/* Reads from the recording what several rules need: what holders did, and who waited where. */
#include "analysis/explain/walk.h"
#include "analysis/findings/rule.h"

const struct wh_stack *wh_last_seen_at(const struct wh_actor *actor)
{
    if (actor->thread->exception_stack)
        return actor->thread->exception_stack;
    const struct wh_history *history = &actor->thread->process->history;
    const struct wh_example *last = NULL;
    for (int strand = WH_STRAND_WAITS; strand <= WH_STRAND_WORK; strand++)
        WH_EACH_IN (const struct wh_example, example, history->strands[strand])
            if (example->actor == actor && example->stack &&
                wh_stack_user_frame(example->stack)->function->provenance >= WH_CODE_PACKAGE &&
                (!last || wh_example_end(example) > wh_example_end(last)))
                last = example;
    return last ? last->stack : NULL;
}

struct wh_conduct wh_conduct_of(const GPtrArray *blame_samples)
{
    uint64_t all_ns = 0;
    WH_EACH (const struct wh_tally, sample, blame_samples)
        all_ns += sample->time_ns;

    struct wh_conduct conduct = {.mostly = WH_DOING_UNKNOWN};
    WH_EACH (const struct wh_tally, sample, blame_samples) {
        double share = wh_share(sample->time_ns, all_ns);
        conduct.share[sample->activity] += share;
        if (conduct.share[sample->activity] > conduct.share[conduct.mostly])
            conduct.mostly = sample->activity;
    }

    g_autoptr(GPtrArray) typical = g_ptr_array_new();
    WH_EACH (struct wh_tally, sample, blame_samples)
        if (sample->activity == conduct.mostly && sample->stack)
            g_ptr_array_add(typical, sample);
    conduct.stack = wh_heaviest_stack(typical);
    return conduct;
}

void wh_finding_set_conduct(struct wh_finding *finding, const struct wh_conduct *conduct)
{
    finding->activity = conduct->mostly;
    finding->activity_stack = conduct->stack;
}

static void add_unfinished(GPtrArray *found, const struct wh_resource *resource, enum wh_op op)
{
    WH_EACH_IN (struct wh_open, wait, wh_final_moment(resource->process)->waits)
        if (wait->resource == resource && wait->op == op)
            g_ptr_array_add(found, wait);
}

GPtrArray *wh_unfinished_waits(const struct wh_resource *resource, enum wh_op op)
{
    GPtrArray *found = g_ptr_array_new();
    add_unfinished(found, resource, op);
    for (guint i = 0; resource->members && i < resource->members->len; i++)
        add_unfinished(found, resource->members->pdata[i], op);
    return found;
}

/* Whom most of the wait was for. */
static void find_holder(struct wh_incident *worst, const struct wh_resource *resource)
{
    g_autoptr(wh_explanation) explanation = wh_explanation_new();
    wh_explain(explanation, worst->waiter, worst->start_ns, worst->start_ns + worst->duration_ns,
               1);
    g_autoptr(wh_times) holders = wh_times_new();
    WH_EACH (const struct wh_part, part, explanation->parts)
        if (part->length > 1 && wh_is_within(part->links[0].resource, resource))
            wh_times_add(holders, part->links[1].actor, part->time_ns);
    uint64_t most_ns = wh_times_most(holders), longest_ns = 0;
    WH_EACH (const struct wh_part, part, explanation->parts) {
        const struct wh_link *holder = &part->links[1];
        if (part->length > 1 && wh_is_within(part->links[0].resource, resource) &&
            part->time_ns > longest_ns && wh_times_get(holders, holder->actor) == most_ns) {
            longest_ns = part->time_ns;
            worst->holder = holder->actor;
            worst->holder_stack = holder->stack;
        }
    }
}

struct wh_incident wh_worst_wait(const struct wh_resource *resource, enum wh_op op,
                                 const struct wh_times *victims)
{
    struct wh_incident worst = {0};
    WH_EACH_IN (const struct wh_example, wait, resource->worst_waits) {
        uint64_t duration_ns = MIN(wait->duration_ns, wh_times_get(victims, wait->actor));
        if (wait->op == op && duration_ns > worst.duration_ns)
            worst = (struct wh_incident){wait->start_ns, duration_ns, .waiter = wait->actor,
                                         .waiter_stack = wait->stack};
    }
    if (worst.waiter)
        find_holder(&worst, resource);

    g_autoptr(GPtrArray) unfinished = wh_unfinished_waits(resource, op);
    WH_EACH (const struct wh_open, wait, unfinished) {
        uint64_t duration_ns = MIN(wait->duration_ns, wh_times_get(victims, wait->actor));
        if (duration_ns > worst.duration_ns)
            worst =
                (struct wh_incident){wait->start_ns, duration_ns,        true,       wait->holder,
                                     wait->actor,    wait->holder_stack, wait->stack};
    }
    return worst;
}

void wh_locate_victims(struct wh_finding *finding, enum wh_op op)
{
    g_autoptr(GPtrArray) waits =
        wh_select(finding->resource->waits, (struct wh_match){.ops = WH_BIT(op)});
    g_autoptr(GPtrArray) unfinished = wh_unfinished_waits(finding->resource, op);
    g_autofree struct wh_tally *open = g_new(struct wh_tally, unfinished->len);
    for (guint i = 0; i < unfinished->len; i++) {
        const struct wh_open *wait = unfinished->pdata[i];
        open[i] = (struct wh_tally){
            .actor = wait->actor, .stack = wait->stack, .time_ns = wait->duration_ns};
        g_ptr_array_add(waits, &open[i]);
    }
    wh_locate(&finding->victims, waits);
}
