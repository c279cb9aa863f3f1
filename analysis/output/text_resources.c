/* The tables of locks and queues. */
#include "analysis/model/each.h"
#include "analysis/model/words.h"
#include "analysis/output/table.h"

enum {
    MOST_ROWS = 10,
    QUIET_NS = 1000000,
};

/* "RLock ×3, made at app.py:12 in main: lock = RLock()" */
static char *describe_origin(const struct wh_text *text, const struct wh_resource *resource)
{
    GString *note = g_string_new(*resource->type ? resource->type : wh_kind_name(resource->kind));
    g_string_prepend(note, wh_wording_of(resource->kind)->before_type ?: "");
    if (resource->instances > 1)
        g_string_append_printf(note, " ×%s", wh_count(resource->instances).text);
    if (resource->site_frame) {
        g_autofree char *place = wh_frame_place(resource->site_frame);
        const char *source = wh_text_source(text, resource->site_frame);
        g_string_append_printf(note, ", %s at %s%s%s",
                               resource->process->from_outside             ? "first seen"
                               : resource->waits_only && resource->adopted ? "waited for"
                               : resource->adopted                         ? "first used"
                                                                           : "made",
                               place, source ? ": " : "", source ?: "");
    }
    return g_string_free(note, FALSE);
}

static void add_waits(struct wh_table *table, const struct wh_resource *resource, enum wh_op op)
{
    const struct wh_usage *total = &resource->total[op];
    const struct wh_histogram *histogram =
        &resource->histograms[op == WH_OP_PUT ? WH_MEASURE_PUT_WAIT : WH_MEASURE_WAIT];
    bool is_sampled = resource->process->from_outside;
    if (is_sampled && total->contentions)
        wh_table_cell(table, WH_STYLE_PLAIN, "≥%s", wh_count(total->contentions).text);
    else
        wh_table_count_if(table, !is_sampled, total->contentions);
    wh_table_duration(table, op == WH_OP_GET ? WH_STYLE_PLAIN : WH_STYLE_BOLD, total->wait_ns);
    wh_table_duration_if(table, !is_sampled, histogram->median_ns);
    wh_table_duration_if(table, !is_sampled, histogram->p99_ns);
    wh_table_duration(table, WH_STYLE_PLAIN, histogram->longest_ns);
}

static void add_lock(const struct wh_text *text, struct wh_table *table,
                     const struct wh_resource *lock)
{
    const struct wh_usage *total = &lock->total[WH_OP_ACQUIRE];
    wh_table_cell(table, WH_STYLE_PLAIN, "%s", lock->label);
    if (lock->waits_only) {
        wh_table_cell(table, WH_STYLE_DIM, "?");
        wh_table_cell(table, WH_STYLE_DIM, "?");
    } else {
        wh_table_count(table, total->acquisitions);
        wh_table_cell(table, WH_STYLE_PLAIN, "%s%s",
                      total->held_estimated && total->held_ns ? "~" : "",
                      total->held_ns ? wh_duration(total->held_ns).text : "-");
    }
    add_waits(table, lock, WH_OP_ACQUIRE);
    g_autofree char *origin = describe_origin(text, lock);
    wh_table_note(table, origin);
}

/* Of the locks that nobody waited for, those that the program made itself are still of interest. */
static bool is_own(const struct wh_resource *lock)
{
    const struct wh_stack *maker = lock->site;
    if (maker && g_str_equal(maker->function->name, "RLock")) /* threading's factory */
        maker = maker->caller;
    return !lock->waits_only && maker && maker->function->provenance == WH_CODE_USER;
}

void wh_text_locks(struct wh_text *text, const struct wh_process *process)
{
    static const struct wh_column columns[] = {
        {"", "lock", true},        {"", "taken", false},     {"", "held", false},
        {"waits", "count", false}, {NULL, "total", false},   {NULL, "~median", false},
        {NULL, "~p99", false},     {NULL, "longest", false},
    };
    struct wh_table *table = wh_table_new(columns, G_N_ELEMENTS(columns));
    guint shown = 0;
    guint quiet = 0;
    uint64_t quiet_ns = 0;
    WH_EACH (struct wh_resource, lock, process->resources) {
        if (lock->category != WH_CATEGORY_LOCK || !lock->usages->len)
            continue;
        if (text->options.unfold ||
            (shown < MOST_ROWS && (lock->wait_ns >= QUIET_NS || is_own(lock)))) {
            add_lock(text, table, lock);
            shown++;
        } else {
            quiet++;
            quiet_ns += lock->wait_ns;
        }
    }
    if (shown || quiet)
        wh_text_heading(text, "Locks",
                        process->from_outside ? "all are estimates; ? is unknown" : NULL);
    wh_table_print(table, text);
    if (!quiet)
        return;
    g_autofree char *rest =
        shown ? g_strdup_printf("and %s more", wh_count(quiet).text)
              : g_strdup_printf("%s lock%s", wh_count(quiet).text, wh_plural(quiet, "s"));
    if (quiet_ns)
        wh_text_line(text, WH_STYLE_DIM, 2, "%s, waited for %s in all", rest,
                     wh_duration(quiet_ns).text);
    else
        wh_text_line(text, WH_STYLE_DIM, 2, "%s that nobody %s for", rest,
                     process->from_outside ? "was seen to wait" : "waited");
}

static void add_queue_side(struct wh_table *table, const struct wh_resource *queue, enum wh_op op)
{
    const struct wh_usage *total = &queue->total[op];
    wh_table_cell(table, WH_STYLE_PLAIN, "%s", op == WH_OP_GET ? queue->label : "");
    wh_table_cell(table, WH_STYLE_PLAIN, "%s", wh_op_name(op));
    wh_table_count_if(table, !queue->waits_only, total->acquisitions);
    add_waits(table, queue, op);
}

static char *describe_flow(const struct wh_resource *resource)
{
    const struct wh_queue_totals *queue = &resource->queue;
    const struct wh_histogram *stays = &resource->histograms[WH_MEASURE_STAY];
    bool is_executor = wh_has(resource, WH_HAS_WORKERS);
    GString *note = g_string_new(NULL);
    g_string_printf(note, "depth %.1f (max %s", queue->mean_depth, wh_count(queue->max_depth).text);
    if (queue->depth)
        g_string_append_printf(note, ", %s left", wh_count(queue->depth).text);
    const char *stay = is_executor ? "start delay" : "items sat";
    if (stays->count)
        g_string_append_printf(note, "); %s ~%s, p99 ~%s", stay, wh_duration(stays->median_ns).text,
                               wh_duration(stays->p99_ns).text);
    else if (queue->mean_stay_ns)
        g_string_append_printf(note, "); mean stay %s%s", queue->depth ? "at least " : "",
                               wh_duration(queue->mean_stay_ns).text);
    else
        g_string_append(note, queue->depth && !resource->waits_only
                                  ? "); what is left sat there throughout"
                                  : ")");
    if (resource->capacity)
        g_string_append_printf(
            note, is_executor ? "; all %u busy %s of the time" : "; full (%u) %s of the time",
            resource->capacity, wh_percent(queue->full_share).text);
    return g_string_free(note, FALSE);
}

static void add_queue(const struct wh_text *text, struct wh_table *table,
                      const struct wh_resource *queue)
{
    add_queue_side(table, queue, WH_OP_GET);
    add_queue_side(table, queue, WH_OP_PUT);
    g_autofree char *origin = describe_origin(text, queue);
    wh_table_note(table, origin);
    if (queue->queue.max_depth && wh_sees_depth(queue)) {
        g_autofree char *flow = describe_flow(queue);
        wh_table_note(table, flow);
    }
}

void wh_text_queues(struct wh_text *text, const struct wh_process *process)
{
    static const struct wh_column columns[] = {
        {"", "queue", true},       {"", "", false},          {"", "items", false},
        {"waits", "count", false}, {NULL, "total", false},   {NULL, "~median", false},
        {NULL, "~p99", false},     {NULL, "longest", false},
    };
    g_autoptr(GPtrArray) queues = g_ptr_array_new();
    WH_EACH (struct wh_resource, queue, process->resources) {
        if (queue->category == WH_CATEGORY_QUEUE &&
            (queue->usages->len || (queue->queue.max_depth && !queue->waits_only)))
            g_ptr_array_add(queues, queue);
    }
    if (!queues->len)
        return;
    g_ptr_array_sort(queues, wh_queue_compare);
    guint shown = text->options.unfold ? queues->len : MIN(queues->len, MOST_ROWS);
    wh_text_heading(text, "Queues",
                    "a wait in get is an idle consumer; one in put is back-pressure");
    struct wh_table *table = wh_table_new(columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < shown; i++)
        add_queue(text, table, queues->pdata[i]);
    wh_table_print(table, text);
    if (shown < queues->len)
        wh_text_line(text, WH_STYLE_DIM, 2, "and %s more", wh_count(queues->len - shown).text);
}
