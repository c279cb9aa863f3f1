/* The whole timeline, for the Perfetto UI. */
#include "analysis/export/export.h"

#include "analysis/export/perfetto/states.h"
#include "analysis/model/each.h"
#include "analysis/model/numbers.h"
#include "analysis/picture/depths.h"
#include "analysis/progress.h"

/* Returns the track of each. */
static GHashTable *name_threads(struct wh_trace_writer *writer, const struct wh_timeline *timeline)
{
    GHashTable *track_of = g_hash_table_new(NULL, NULL);
    WH_EACH (struct wh_lane, lane, timeline->lanes) {
        const struct wh_actor *actor = lane->actor;
        g_autofree char *name = actor->role
                                    ? g_strdup_printf("%s / %s", actor->thread->name, actor->name)
                                    : g_strdup(actor->name);
        uint32_t track = wh_trace_track(writer, actor->role ? 0 : actor->thread->tid, name);
        g_hash_table_insert(track_of, (void *)actor, GUINT_TO_POINTER(track));
    }
    return track_of;
}

static int by_resource_and_start(const void *first, const void *second)
{
    const struct wh_example *a = &(*(struct wh_bar *const *)first)->example;
    const struct wh_example *b = &(*(struct wh_bar *const *)second)->example;
    return WH_COMPARE(a->resource->id, b->resource->id) ?: WH_COMPARE(a->start_ns, b->start_ns);
}

static void write_holds(struct wh_trace_writer *writer, const struct wh_timeline *timeline,
                        GHashTable *track_of)
{
    g_autoptr(GPtrArray) holds = g_ptr_array_new();
    WH_EACH_IN (struct wh_bar, hold, timeline->holds)
        g_ptr_array_add(holds, hold);
    g_ptr_array_sort(holds, by_resource_and_start);

    g_auto(wh_track_set) tracks = {0};
    const struct wh_resource *resource = NULL;
    WH_EACH (struct wh_bar, hold, holds) {
        const struct wh_example *example = &hold->example;
        if (!resource || example->resource != resource) {
            resource = example->resource;
            wh_track_set_clear(&tracks);
            tracks.name = g_strconcat("holder of ", example->resource->label, NULL);
        }
        json_t *args = json_pack("{so}", "resource", wh_json_text(example->resource->label));
        if (hold->unfinished)
            WH_SET(args, "unfinished", json_true());
        else
            WH_SET(args, "caused_ns", wh_json_number(example->caused_ns));
        wh_trace_add_stack(writer, args, "stack", example->running_stack ?: example->stack);
        wh_trace_add_native_stack(writer, args, example->actor, example->running_stack,
                                  ~(1U << WH_GIL_WAIT));
        wh_trace_add_stack(writer, args, "acquired_stack", example->stack);
        uint32_t track =
            wh_trace_free_track(writer, &tracks, example->start_ns, wh_example_end(example));
        wh_trace_slice(writer, track, "hold", example->actor->name, example->start_ns,
                       wh_example_end(example), args);
        g_hash_table_insert(track_of, hold, GUINT_TO_POINTER(track));
    }
}

static void write_timed(struct wh_trace_writer *writer, const struct wh_lane *lane)
{
    g_auto(wh_track_set) tracks = {g_strconcat("spans in ", lane->actor->name, NULL), NULL};
    WH_EACH_IN (struct wh_timed, timed, lane->timed) {
        uint64_t start_ns = timed->start_ns, end_ns = start_ns + timed->duration_ns;
        wh_trace_slice(writer, wh_trace_free_track(writer, &tracks, start_ns, end_ns), "span",
                       timed->timer->name, start_ns, end_ns,
                       json_pack("{so}", "wait_ns", wh_json_number(timed->wait_ns)));
    }
}

static void write_collections(struct wh_trace_writer *writer, const struct wh_lane *lane)
{
    g_auto(wh_track_set) tracks = {g_strconcat("collections in ", lane->actor->name, NULL), NULL};
    WH_EACH_IN (struct wh_bar, gc, lane->gcs) {
        uint64_t start_ns = gc->example.start_ns, end_ns = wh_example_end(&gc->example);
        json_t *args = json_pack("{so}", "generation", wh_json_number(gc->example.generation));
        wh_trace_add_stack(writer, args, "stack", gc->example.stack);
        wh_trace_slice(writer, wh_trace_free_track(writer, &tracks, start_ns, end_ns), "gc", "gc",
                       start_ns, end_ns, args);
    }
}

static void write_depths(struct wh_trace_writer *writer, const struct wh_process *process)
{
    g_autoptr(GHashTable) labels = g_hash_table_new(g_str_hash, g_str_equal);
    WH_EACH (struct wh_resource, queue, process->resources) {
        if (!queue->queue.max_depth)
            continue;
        g_autofree char *name = g_hash_table_add(labels, (void *)queue->label)
                                    ? g_strdup(queue->label)
                                    : g_strdup_printf("%s (%u)", queue->label, queue->id);
        g_autofree char *peak = g_strconcat(name, " peak", NULL);
        g_autoptr(GArray) steps = wh_depth_steps(queue, 1);
        for (guint i = 0; i < steps->len; i++) {
            const struct wh_depth_step *step = &g_array_index(steps, struct wh_depth_step, i);
            wh_trace_counter(writer, peak, "depth", step->start_ns, step->max_depth);
            wh_trace_counter(writer, name, "depth", step->end_ns, step->depth);
            if (i + 1 == steps->len || step[1].start_ns > step->end_ns)
                wh_trace_counter(writer, peak, "depth", step->end_ns, step->depth);
        }
    }
}

static char *name_of(const struct wh_process *process)
{
    GString *name = g_string_new(NULL);
    if (process->recording->hosts > 1)
        g_string_append_printf(name, "%s:", process->host);
    WH_EACH (const char, argument, process->argv)
        g_string_append_printf(name, "%s%s", name->len ? " " : "", argument);
    if (!name->len)
        g_string_append(name, "python"); /* Perfetto counts an empty name as an error */
    return g_string_free(name, false);
}

static bool write_perfetto(const struct wh_export *export, FILE *stream,
                           G_GNUC_UNUSED GError **error)
{
    const struct wh_recording *recording = export->report->recording;
    uint64_t threads = 0, written = 0;
    WH_EACH (struct wh_process, process, recording->processes)
        threads += process->threads->len;

    struct wh_trace_writer writer;
    wh_trace_begin(&writer, stream);
    WH_EACH (struct wh_process, process, recording->processes) {
        g_autofree char *name = name_of(process);
        wh_trace_process(&writer, process->pid, name);
        g_autoptr(wh_timeline) timeline = wh_timeline_new(process, &(struct wh_detail){0});
        g_autoptr(GHashTable) track_of = name_threads(&writer, timeline);
        write_holds(&writer, timeline, track_of);
        WH_EACH (struct wh_lane, lane, timeline->lanes) {
            written += !lane->actor->role;
            wh_progress_show("writing the timeline", written, threads);
            wh_perfetto_states(&writer, timeline, lane, track_of);
            write_timed(&writer, lane);
            write_collections(&writer, lane);
        }
        write_depths(&writer, process);
    }
    wh_trace_end(&writer);
    return true;
}

const struct wh_format wh_perfetto_format = {
    .name = "perfetto",
    .summary = "The timeline, for the Perfetto UI",
    .write = write_perfetto,
    .needs_timeline = true,
};
