#include "analysis/findings/slow_lines.h"

static const uint64_t ONE_IS_ENOUGH_NS = 1000 * WH_MS;
static const double LEAST_SHARE_OF_RUN = 0.1;

static void free_line(void *line)
{
    wh_times_free(((struct wh_slow_line *)line)->victims);
    g_free(line);
}

struct wh_slow_lines *wh_slow_lines_new(void)
{
    struct wh_slow_lines lines = {g_ptr_array_new_with_free_func(free_line),
                                  g_hash_table_new(wh_line_hash, wh_line_equal)};
    return g_memdup2(&lines, sizeof lines);
}

void wh_slow_lines_free(struct wh_slow_lines *lines)
{
    g_ptr_array_unref(lines->list);
    g_hash_table_unref(lines->by_frame);
    g_free(lines);
}

struct wh_slow_line *wh_slow_line_at(struct wh_slow_lines *lines, const struct wh_stack *stack)
{
    const struct wh_stack *frame = wh_stack_user_frame(stack);
    struct wh_slow_line *line = g_hash_table_lookup(lines->by_frame, frame);
    if (!line) {
        line = g_memdup2(&(struct wh_slow_line){.victims = wh_times_new()}, sizeof *line);
        g_hash_table_insert(lines->by_frame, (void *)frame, line);
        g_ptr_array_add(lines->list, line);
    }
    return line;
}

void wh_note_worst(struct wh_slow_line *line, struct wh_incident incident)
{
    if (incident.duration_ns > line->worst.duration_ns) {
        line->worst = incident;
        line->stack = incident.waiter_stack;
    }
}

bool wh_is_slow_enough(const struct wh_slow_line *line, const struct wh_process *process)
{
    uint64_t stopped_ns = process->load.stopped_ns;
    uint64_t lost_ns = wh_minus(line->victims->total_ns, stopped_ns * line->victims->parties->len);
    return lost_ns >= WH_LEAST_SLOW_NS &&
           (wh_minus(line->worst.duration_ns, stopped_ns) >= ONE_IS_ENOUGH_NS ||
            wh_share(lost_ns, process->end_ns - process->start_ns) >= LEAST_SHARE_OF_RUN);
}

struct wh_finding *wh_finding_add_slow(struct wh_inquiry *inquiry, const struct wh_slow_line *line)
{
    struct wh_finding *finding = wh_finding_add(inquiry, line->resource);
    finding->cost_ns = line->victims->total_ns;
    finding->harm_ns = (double)finding->cost_ns;
    finding->worst = line->worst;
    wh_choose_victims(finding, line->victims);
    WH_EACH_IN (struct wh_party, victim, finding->victims.list)
        victim->stack = line->stack;
    return finding;
}

char *wh_describe_slow_waits(const struct wh_finding *finding, const struct wh_slow_line *line)
{
    char *text = wh_at_place(&finding->victims);
    if (line->count > 1)
        wh_append(&text, ", %s times and for up to %s", wh_count(line->count).text,
                  wh_duration(line->worst.duration_ns).text);
    g_autofree char *until = wh_if_unfinished(finding, ", until");
    wh_append(&text, "%s", until);
    return text;
}
