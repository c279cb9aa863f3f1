#include "analysis/live/breach.h"

#include "analysis/findings/findings.h"
#include "analysis/findings/rule.h"
#include "analysis/live/figures.h"

#include <string.h>

struct breach_search {
    const struct wh_report *report;
    const struct wh_thresholds *thresholds;
    uint64_t within_ns;
    double worst; /* how many times its threshold */
    char *why;
};

/* Something that went on until `end_ns`, or at least until then. */
struct lapse {
    const char *condition;
    uint64_t threshold_ns;
    uint64_t duration_ns, end_ns;
};

static bool is_worst_so_far(const struct breach_search *search, struct lapse lapse)
{
    if (!lapse.threshold_ns || lapse.duration_ns < lapse.threshold_ns)
        return false;
    uint64_t passed_ago_ns = wh_minus(search->report->recording->duration_ns, lapse.end_ns) +
                             lapse.duration_ns - lapse.threshold_ns;
    return passed_ago_ns < search->within_ns &&
           wh_share(lapse.duration_ns, lapse.threshold_ns) > search->worst;
}

G_GNUC_PRINTF(3, 4)
static void note_breach(struct breach_search *search, struct lapse lapse, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_free(search->why);
    search->why =
        g_strdup_printf("%s=%g: %s.", lapse.condition, (double)lapse.threshold_ns / 1e9, what);
    search->worst = wh_share(lapse.duration_ns, lapse.threshold_ns);
}

static char *at_line(const struct wh_stack *stack)
{
    g_autofree char *place = wh_frame_place(wh_stack_user_frame(stack));
    return g_strconcat(stack ? " at " : "", stack ? place : "", NULL);
}

static bool is_victim(const struct wh_report *report, const struct wh_example *wait)
{
    WH_EACH (const struct wh_finding, finding, report->findings) {
        WH_EACH_IN (const struct wh_party, victim, finding->victims.list) {
            if (victim->actor == wait->actor && victim->stack == wait->stack)
                return true;
        }
    }
    return false;
}

/* A worker that waits for work, or a main thread for its workers, may do so for days. */
static bool holds_work_up(const struct wh_report *report, const struct wh_example *wait)
{
    const struct wh_resource *resource = wait->resource;
    if (resource->category == WH_CATEGORY_LOCK && wait->op == WH_OP_ACQUIRE)
        return is_victim(report, wait) || (wait->waker != wait->actor && !wh_is_signal(resource) &&
                                           !wh_is_turn_to_listen(resource, wait->waker != NULL));
    return resource->category == WH_CATEGORY_GIL || wait->op == WH_OP_PUT ||
           (wh_is_result(resource) && !wh_has(resource, WH_SUSPENDS)) ||
           (wait->op == wh_borrow_op(resource) && wh_is_pool(resource)) || is_victim(report, wait);
}

static void examine_wait(struct breach_search *search, const struct wh_example *wait, bool is_open)
{
    struct lapse lapse = {"wait", search->thresholds->wait_ns, wait->earlier_ns + wait->duration_ns,
                          wh_example_end(wait)};
    if (!is_worst_so_far(search, lapse) || !holds_work_up(search->report, wait))
        return;
    g_autofree char *awaited = wh_name_awaited(wait->resource, wait->op);
    g_autofree char *at = at_line(wait->stack);
    bool has_holder = wait->waker && wait->resource->category != WH_CATEGORY_QUEUE;
    g_autofree char *holder =
        has_holder ? g_strdup_printf(is_open ? ", which %s had" : ", until %s let it go on",
                                     wait->waker->name)
                   : NULL;
    note_breach(search, lapse, "%s %s %s%s for %s%s", wait->actor->name,
                is_open ? "had been waiting" : "waited", wh_duration(lapse.duration_ns).text, at,
                awaited, holder ?: "");
}

static void examine_waits(struct breach_search *search, const struct wh_process *process)
{
    const struct wh_moment *now = wh_final_moment(process);
    WH_EACH_IN (const struct wh_open, open, now->waits) {
        struct wh_example wait = wh_open_example(open, WH_EXAMPLE_WAIT, now->at_ns);
        wait.earlier_ns = wh_minus(open->duration_ns, wait.duration_ns);
        examine_wait(search, &wait, true);
    }
    WH_EACH (const struct wh_resource, resource, process->resources) {
        WH_EACH_IN (const struct wh_example, wait, resource->worst_waits)
            examine_wait(search, wait, false);
    }
}

/* Only a callback says when it was. Any other turn is taken to have ended just now. */
static uint64_t end_of_longest_turn(const struct wh_loop *loop)
{
    const struct wh_process *process = loop->thread->process;
    WH_EACH_IN (const struct wh_long_callbacks, callbacks, loop->long_callbacks) {
        const struct wh_callback *longest = callbacks->longest;
        if (!longest->is_open && longest->duration_ns > loop->deafness.longest_ns / 2)
            return MAX(longest->start_ns, process->start_ns) +
                   MIN(longest->duration_ns, callbacks->time_ns);
    }
    return process->end_ns;
}

static void examine_loop(struct breach_search *search, const struct wh_loop *loop)
{
    uint64_t longest_ns = loop->deafness.longest_ns;
    struct lapse lapse = {"lag", search->thresholds->lag_ns, longest_ns, end_of_longest_turn(loop)};
    if (!is_worst_so_far(search, lapse))
        return;
    const struct wh_stack *stack = wh_where_loop_lags(loop);
    g_autofree char *at = at_line(stack);
    note_breach(search, lapse, "the event loop of %s could not listen for %s%s%s",
                loop->thread->name, wh_duration(longest_ns).text, stack ? ", and was" : "", at);
}

static void examine_requests(struct breach_search *search, const GArray *requests)
{
    WH_EACH_IN (const struct wh_request, request, requests) {
        struct lapse lapse = {"request", search->thresholds->request_ns, request->duration_ns,
                              request->start_ns + request->duration_ns - request->earlier_ns};
        if (is_worst_so_far(search, lapse))
            note_breach(search, lapse, "%s %s %s", request->name,
                        request->unfinished ? "had been under way for" : "took",
                        wh_duration(request->duration_ns).text);
    }
}

/* Others may come to wait behind it, but its cycle stays the same. */
static char *identify(const struct wh_finding *deadlock)
{
    uint64_t members = 0;
    WH_EACH_IN (const struct wh_edge, edge, deadlock->edges)
        members += (uint64_t)edge->actor->id * edge->actor->id + edge->actor->thread->process->pid;
    return g_strdup_printf("(%u %" G_GUINT64_FORMAT ")\n", deadlock->edges->len, members);
}

static char *list_deadlocks(struct breach_search *search, const char *known)
{
    GString *deadlocks = g_string_new(NULL);
    WH_EACH (const struct wh_finding, finding, search->report->findings) {
        if (!g_str_equal(finding->kind, "deadlock"))
            continue;
        g_autofree char *line = identify(finding);
        g_string_append(deadlocks, line);
        if (search->thresholds->deadlock && !search->why && !strstr(known, line)) {
            search->why = g_strconcat("deadlock: ", finding->summary, NULL);
            search->worst = G_MAXDOUBLE;
        }
    }
    return g_string_free(deadlocks, false);
}

struct wh_breach wh_find_breach(const struct wh_report *report,
                                const struct wh_thresholds *thresholds, uint64_t within_ns,
                                const char *known_deadlocks)
{
    const struct wh_recording *recording = report->recording;
    struct breach_search search = {report, thresholds, .within_ns = within_ns};
    char *deadlocks = list_deadlocks(&search, known_deadlocks);
    WH_EACH (const struct wh_process, process, recording->processes) {
        examine_waits(&search, process);
        WH_EACH (const struct wh_loop, loop, process->loops)
            examine_loop(&search, loop);
    }
    examine_requests(&search, recording->requests.unfinished);
    WH_EACH (const struct wh_request_name, name, recording->requests.names)
        examine_requests(&search, name->examples);
    return (struct wh_breach){search.why, deadlocks};
}
