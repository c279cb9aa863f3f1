/* long_wait: a request was held up by another thread's result, and no other kind fits. */
#include "analysis/explain/totals.h"
#include "analysis/findings/roots.h"
#include "analysis/findings/slow_lines.h"

/* An Event that is made for each wait stands for a result. One that lasts is a signal. */
static bool stands_for_result(const struct wh_resource *resource)
{
    return wh_is_result(resource) ||
           (resource->category == WH_CATEGORY_SYNC && wh_has(resource, WH_HAS_INNER_LOCK) &&
            !wh_has(resource, WH_MAY_LEND) && resource->instances > 1 &&
            2 * resource->instances >= resource->contentions) ||
           (resource->category == WH_CATEGORY_QUEUE && !wh_has(resource, WH_HAS_WORKERS) &&
            resource->instances > 1 && resource->instances >= resource->contentions);
}

static void report(struct wh_inquiry *inquiry, const struct wh_slow_line *line)
{
    g_autoptr(wh_explanation) explanation = wh_explanation_new();
    wh_explain_by_wakers(explanation, line->resource, line->op, wh_stack_user_frame(line->stack));
    struct wh_roots roots = wh_roots_of(explanation->parts, 0);
    const struct wh_link *end = roots.count ? wh_root_link(&roots.list[0]) : NULL;
    /* A thread at a pipe only passes on the results of other processes, which is their job. */
    if (end && (wh_finding_that_blames(inquiry, end->stack) ||
                (end->syscall && end->syscall->subject == WH_ON_PIPE))) {
        wh_roots_clear(&roots);
        return;
    }
    struct wh_finding *finding = wh_finding_add_slow(inquiry, line);
    wh_blame_roots(finding, roots);
    g_autofree char *waited = wh_victims_waited(finding);
    g_autofree char *name = *line->resource->name ? wh_name_resource(line->resource)
                                                  : g_strdup("another thread's result");
    g_autofree char *waits = wh_describe_slow_waits(finding, line);
    g_autofree char *why = wh_describe_roots(&roots);
    finding->summary = g_strdup_printf("While serving clients, %s for %s%s. Of that, %s.", waited,
                                       name, waits, why);
    finding->advice = g_strdup("Make the awaited work faster, share it among more threads, or "
                               "answer the client without it.");
}

/* Only in a request. In a script, to wait for other threads' work is the point of having them. */
static void examine(struct wh_inquiry *inquiry, const struct wh_habits *habits,
                    const struct wh_resource *resource)
{
    g_autoptr(wh_slow_lines) lines = wh_slow_lines_new();
    const struct wh_moment *last = wh_final_moment(inquiry->process);
    WH_EACH (const struct wh_example, wait, resource->known_waits) {
        if (wait->duration_ns < WH_SLOW_NS || wait->op != wh_take_op(resource) || !wait->stack ||
            !(wait->waker || wh_is_result(resource)) || !wh_is_in_request(habits, wait->actor))
            continue;
        struct wh_slow_line *line = wh_slow_line_at(lines, wait->stack);
        line->resource = resource;
        line->op = wait->op;
        line->count++;
        wh_times_add(line->victims, wait->actor, wait->duration_ns);
        wh_note_worst(line, (struct wh_incident){wait->start_ns, wait->duration_ns,
                                                 wh_example_end(wait) >= last->at_ns, wait->waker,
                                                 wait->actor, wait->waker_stack, wait->stack});
    }
    WH_EACH (const struct wh_slow_line, line, lines->list)
        if ((line->count > 1 || wh_is_result(resource)) &&
            wh_is_slow_enough(line, inquiry->process) &&
            !wh_library_frame(line->stack, "/concurrent/futures/_base.py", "wait") &&
            !wh_is_named(inquiry, line->stack))
            report(inquiry, line);
}

static void find(struct wh_inquiry *inquiry)
{
    g_autoptr(wh_habits) habits = wh_habits_of(inquiry->process);
    WH_EACH (const struct wh_resource, resource, inquiry->process->resources)
        if (resource->wait_ns >= WH_LEAST_SLOW_NS && stands_for_result(resource) &&
            !g_hash_table_contains(inquiry->explained, resource))
            examine(inquiry, habits, resource);
}

const struct wh_rule wh_slow_result_rule = {"long_wait", WH_TIER_DELAY, .in_process = find};
