/* What a diff compares, and how it knows a thing again in another run of changed code. */
#include "analysis/diff/diff.h"
#include "analysis/findings/findings.h"
#include "analysis/model/each.h"

#include <math.h>
#include <string.h>

#define KEY(...) g_strjoin("\x1f", __VA_ARGS__, NULL)

static const char *text_of(const json_t *object, const char *member)
{
    return json_string_value(json_object_get(object, member)) ?: "";
}

static char *without(const char *pattern, const char *text)
{
    g_auto(GStrv) parts = g_regex_split_simple(pattern, text, 0, 0);
    return g_strjoinv("", parts);
}

/* What has no name is called by its site, whose line moves when the code is edited. */
static char *without_line(const char *name)
{
    return strchr(name, ':') ? without(":\\d+", name) : g_strdup(name);
}

/* Without its folder, which differs between checkouts. */
static const char *file_of(const json_t *frame)
{
    const char *path = text_of(frame, "file");
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static void set_site(struct wh_item *item, const json_t *frame)
{
    item->order = wh_whole_number(json_object_get(frame, "line"));
    if (item->order > 0)
        item->site = g_strdup_printf("%s:%" G_GINT64_FORMAT, file_of(frame), item->order);
    else if (frame && *file_of(frame))
        item->site = g_strdup(file_of(frame));
}

static void identify_total(const json_t *row G_GNUC_UNUSED, struct wh_item *item)
{
    item->name = g_strdup("all threads");
    item->keys[0] = g_strdup("");
}

/* Threads wait together, so a process's scatter is more than follows from theirs. */
static void complete_totals(GPtrArray *totals, const json_t *report)
{
    const struct wh_figure *figures = wh_sections[WH_SECTION_TOTALS].figures;
    const json_t *processes = json_object_get(report, "processes");
    WH_EACH (struct wh_item, total, totals) {
        total->values[0] = wh_value_in(report, &figures[0]);
        for (int figure = 1; figures[figure].name; figure++) {
            double margin = 0;
            for (size_t i = 0; i < json_array_size(processes); i++)
                margin = hypot(margin,
                               wh_value_in(json_array_get(processes, i), &figures[figure]).above);
            total->values[figure].below = total->values[figure].above = margin;
        }
    }
}

static void identify_name(const json_t *row, struct wh_item *item)
{
    item->name = g_strdup(text_of(row, "name"));
    item->keys[0] = g_strdup(item->name);
}

static void identify_thread(const json_t *row, struct wh_item *item)
{
    identify_name(row, item);
    item->keys[1] = without("\\d+", item->name);
    item->order = wh_whole_number(json_object_get(row, "start_ns"));
}

static void mark_crews(GPtrArray *threads, const json_t *report G_GNUC_UNUSED)
{
    g_autoptr(GHashTable) first = g_hash_table_new(g_str_hash, g_str_equal);
    WH_EACH (struct wh_item, item, threads) {
        struct wh_item *sibling = g_hash_table_lookup(first, item->keys[1]);
        if (sibling)
            sibling->in_crew = item->in_crew = true;
        else
            g_hash_table_insert(first, item->keys[1], item);
    }
}

static void identify_resource(const json_t *row, struct wh_item *item)
{
    const json_t *site = json_object_get(row, "site");
    item->name = g_strdup(text_of(row, "name"));
    item->kind = g_strdup(text_of(row, "kind"));
    set_site(item, site);
    g_autofree char *name = without_line(item->name);
    g_autofree char *bare = without(" at \\S+$", name);
    item->keys[0] = KEY(item->kind, name, file_of(site), text_of(site, "function"));
    item->keys[1] = KEY(item->kind, item->name, item->site ?: "");
    item->keys[2] = KEY(item->kind, bare, text_of(site, "function"));
    item->keys[3] = g_str_equal(bare, name) ? g_strdup(name) : NULL;
}

static const json_t *culprit_frame(const json_t *finding)
{
    const json_t *stack =
        json_object_get(json_array_get(json_object_get(finding, "culprits"), 0), "stack");
    for (size_t i = 0; i < json_array_size(stack); i++) {
        if (json_is_true(json_object_get(json_array_get(stack, i), "own")))
            return json_array_get(stack, i);
    }
    return json_array_get(stack, 0);
}

static void identify_finding(const json_t *row, struct wh_item *item)
{
    const json_t *frame = culprit_frame(row);
    const char *resource = text_of(json_object_get(row, "resource"), "name");
    item->kind = g_strdup(text_of(row, "kind"));
    item->name = g_strconcat(item->kind, *resource ? " on " : "", resource, NULL);
    item->resource = g_strdup(resource);
    item->always_bad = wh_is_bad_at_any_cost(item->kind);
    set_site(item, frame);
    g_autofree char *name = without_line(item->name);
    item->keys[0] = KEY(name, file_of(frame), text_of(frame, "function"));
    item->keys[1] = KEY(item->name, item->site ?: "");
    item->keys[2] = g_strdup(name);
    item->keys[3] = without(" at \\S+$", name);
}

// clang-format off
#define COST(name, title, kind) {name, title, WH_FIGURE_##kind, true, NULL}
#define OTHER(name, title, kind) {name, title, WH_FIGURE_##kind, false, NULL}
#define STATE(state, title, kind, is_cost) {#state "_ns", title, WH_FIGURE_##kind, is_cost, #state}

#define THREAD_FIGURES \
    COST("cpu_ns", "CPU", CPU), \
    STATE(gil_held, "GIL held", TIME, false), \
    STATE(gil_wait, "GIL wait", WAIT, true), \
    STATE(lock_wait, "lock wait", WAIT, true), \
    STATE(queue_wait, "queue wait", WAIT, false), \
    STATE(sync_wait, "sync wait", WAIT, false), \
    STATE(nogil_cpu, "CPU, no GIL", CPU, false), \
    STATE(blocked, "blocked", TIME, false)

#define TIMED_FIGURES \
    COST("median_ns", "median", MEDIAN), \
    COST("p99_ns", "p99", P99), \
    OTHER("total_ns", "total", TIME), \
    COST("calls", "calls", CALLS)

/* In the order of enum wh_section_index. */
const struct wh_section wh_sections[] = {
    {"totals", "Totals", "threads", identify_total, complete_totals, .always_shown = true,
     .figures = {COST("duration_ns", "duration", TIME), THREAD_FIGURES}},
    {"findings", "Findings", "findings", identify_finding, .new_can_regress = true,
     .always_shown = true, .figures = {COST("cost_ns", "cost", WAIT)}},
    {"timed", "Timed functions", "timed", identify_name, .always_shown = true,
     .figures = {TIMED_FIGURES}},
    {"spans", "Spans", "spans", identify_name, .always_shown = true, .figures = {TIMED_FIGURES}},
    {"threads", "Threads", "threads", identify_thread, mark_crews, .figures = {THREAD_FIGURES}},
    {"locks", "Locks", "locks", identify_resource, .figures = {
        COST("wait_ns", "wait", WAIT),
        OTHER("held_ns", "held", TIME),
        OTHER("contentions", "waits", COUNT),
        OTHER("acquisitions", "taken", COUNT)}},
    {"queues", "Queues", "queues", identify_resource, .figures = {
        COST("put_wait_ns", "put wait", WAIT),
        OTHER("get_wait_ns", "get wait", WAIT),
        OTHER("full_ns", "full", TIME),
        OTHER("puts", "puts", COUNT)}},
};
// clang-format on
