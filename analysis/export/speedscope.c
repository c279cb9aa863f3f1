/* speedscope's own format, with a sampled profile for each thread. */
#include "analysis/export/export.h"
#include "analysis/model/each.h"
#include "analysis/output/json.h"
#include "analysis/profile/profile.h"

struct frames {
    json_t *list;
    GHashTable *indexes; /* by label and file */
    bool by_line;
};

static json_t *index_of(struct frames *frames, const struct wh_stack *frame)
{
    const struct wh_function *function = frame->function;
    uint32_t line = wh_line_of(frame, frames->by_line);
    char *key = g_strdup_printf("%u %s %s", line, function->qualname, function->file);
    json_t *index = g_hash_table_lookup(frames->indexes, key);
    if (index) {
        g_free(key);
        return index;
    }
    index = wh_json_number(json_array_size(frames->list));
    g_hash_table_insert(frames->indexes, key, index);
    g_autofree char *label = wh_function_label(function, line);
    json_t *object =
        json_pack("{so}", "name", wh_json_text(frames->by_line ? label : function->qualname));
    if (!wh_is_builtin(function)) {
        WH_SET(object, "file", wh_json_text(function->file));
        WH_SET(object, "line", wh_json_number(line));
    }
    json_array_append_new(frames->list, object);
    return index;
}

static json_t *profile_json(struct wh_thread_stacks *const *threads, size_t count, const char *name,
                            struct frames *frames)
{
    json_t *samples = json_array();
    json_t *weights = json_array();
    uint64_t total_ns = 0;
    for (size_t i = 0; i < count; i++) {
        WH_EACH_IN (struct wh_weight, weight, threads[i]->weights) {
            json_t *stack = json_array();
            for (const struct wh_stack *frame = weight->stack; frame; frame = frame->caller)
                json_array_insert(stack, 0, index_of(frames, frame));
            json_array_append_new(samples, stack);
            json_array_append_new(weights, wh_json_number(weight->time_ns));
            total_ns += weight->time_ns;
        }
    }
    return json_pack("{ss so ss si so so so}", "type", "sampled", "name", wh_json_text(name),
                     "unit", "nanoseconds", "startValue", 0, "endValue", wh_json_number(total_ns),
                     "samples", samples, "weights", weights);
}

/* The file opens at the busiest thread, since the first is often just in `join`. */
static uint64_t busy_ns(const struct wh_thread_stacks *stacks)
{
    uint64_t time_ns = 0;
    WH_EACH_IN (struct wh_weight, weight, stacks->weights) {
        if (weight->state != WH_SYNC_WAIT && weight->state != WH_QUEUE_WAIT &&
            weight->state != WH_BLOCKED)
            time_ns += weight->time_ns;
    }
    return time_ns;
}

static void drop_index(void *index)
{
    json_decref(index);
}

static bool write_speedscope(const struct wh_export *export, FILE *stream,
                             GError **error G_GNUC_UNUSED)
{
    g_autoptr(GHashTable) indexes =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, drop_index);
    struct frames frames = {json_array(), indexes, export->selection.by_line};
    struct wh_thread_stacks *const *threads = (struct wh_thread_stacks **)export->chosen->pdata;
    json_t *profiles = json_array();
    size_t busiest = 0;
    uint64_t busiest_ns = 0;
    for (guint i = 0; !export->merge_threads && i < export->chosen->len; i++) {
        const struct wh_thread *thread = threads[i]->thread;
        g_autofree char *name =
            export->report->recording->processes->len > 1
                ? g_strdup_printf("%s (pid %u)", threads[i]->name, thread->process->pid)
                : g_strdup(threads[i]->name);
        if (busy_ns(threads[i]) > busiest_ns) {
            busiest_ns = busy_ns(threads[i]);
            busiest = json_array_size(profiles);
        }
        if (threads[i]->weights->len)
            json_array_append_new(profiles, profile_json(threads + i, 1, name, &frames));
    }
    /* speedscope refuses a file with no profile. */
    if (!json_array_size(profiles))
        json_array_append_new(profiles,
                              profile_json(threads, export->chosen->len, "all threads", &frames));
    json_auto_t *file = json_pack("{ss ss ss s{so} so}", "$schema",
                                  "https://www.speedscope.app/file-format-schema.json", "exporter",
                                  "whoheld@" WHOHELD_VERSION, "name",
                                  export->selection.caused ? "whoheld: wait caused" : "whoheld",
                                  "shared", "frames", frames.list, "profiles", profiles);
    WH_SET(file, "activeProfileIndex", wh_json_number(busiest));
    json_dumpf(file, stream, JSON_COMPACT);
    fputc('\n', stream);
    return true;
}

const struct wh_format wh_speedscope_format = {
    .name = "speedscope",
    .summary = "Flame graphs for speedscope, one for each thread",
    .write = write_speedscope,
    .is_profile = true,
};
