/* `report --json`. Rows are written one at a time, a line each, so that memory stays small. */
#include "analysis/output/json.h"

#include "analysis/model/each.h"
#include "analysis/model/words.h"
#include "analysis/output/stream.h"

enum {
    JSON_FORMAT = 1
};

struct writer {
    FILE *stream;
    bool in_array, has_rows;
};

static void dump(struct writer *writer, json_t *value)
{
    json_dumpf(value, writer->stream, JSON_ENCODE_ANY | JSON_REAL_PRECISION(6));
    json_decref(value);
}

static void begin_member(struct writer *writer, const char *name)
{
    const char *end_of_array = writer->has_rows ? "\n  ]" : "]";
    (void)fprintf(writer->stream, "%s,\n  \"%s\": ", writer->in_array ? end_of_array : "", name);
    writer->in_array = writer->has_rows = false;
}

static void member(struct writer *writer, const char *name, json_t *value)
{
    begin_member(writer, name);
    dump(writer, value);
}

static void begin_array(struct writer *writer, const char *name)
{
    begin_member(writer, name);
    (void)fputc('[', writer->stream);
    writer->in_array = true;
}

static void row(struct writer *writer, json_t *value)
{
    (void)fputs(writer->has_rows ? ",\n    " : "\n    ", writer->stream);
    writer->has_rows = true;
    dump(writer, value);
}

static json_t *states_json(const uint64_t time_ns[WH_STATES])
{
    json_t *object = json_object();
    for (int state = 0; state < WH_STATES; state++)
        WH_SET(object, wh_state_name(state), wh_json_number(time_ns[state]));
    return object;
}

static json_t *process_json(const struct wh_process *process)
{
    static const char *const endings[] = {[WH_ENDING_EXIT] = "exit", [WH_ENDING_EXEC] = "exec"};
    json_t *object = wh_json_row_of(process);
    json_t *argv = json_array();
    WH_EACH (const char, argument, process->argv)
        json_array_append_new(argv, wh_json_text(argument));
    WH_SET(object, "argv", argv);
    WH_SET(object, "python", wh_json_known_text(process->python));
    WH_SET(object, "free_threaded", json_boolean(process->free_threaded));
    WH_SET(object, "host", wh_json_known_text(process->host));
    WH_SET(object, "parent_pid", wh_json_number(process->parent_pid));
    WH_SET(object, "forked", json_boolean(process->forked));
    WH_SET(object, "start_ns", wh_json_number(process->start_ns));
    WH_SET(object, "end_ns", wh_json_number(process->end_ns));
    WH_SET(object, "ending", wh_json_text(endings[process->ending]));
    WH_SET(object, "lost_events", wh_json_number(process->lost_events));
    WH_SET(object, "cpus", wh_json_number(process->cpus));
    WH_SET(object, "cpu_ns", wh_json_number(process->cpu_ns));
    WH_SET(object, "core_wait_ns", wh_json_number(process->core_wait_ns));
    WH_SET(object, "tracer_cpu_ns", wh_json_number(process->tracer_cpu_ns));
    WH_SET(object, "switch_interval_ns",
           wh_json_number_if(process->switch_interval_ns, process->switch_interval_ns));
    WH_SET(object, "time_ns", states_json(process->time_ns));
    return object;
}

static json_t *thread_json(const struct wh_thread *thread)
{
    json_t *object = wh_json_row_of(thread->process);
    WH_SET(object, "tid", wh_json_number(thread->tid));
    WH_SET(object, "name", wh_json_text(thread->name));
    WH_SET(object, "native", json_boolean(thread->native));
    WH_SET(object, "daemon", json_boolean(thread->daemon));
    WH_SET(object, "ended", json_boolean(thread->ended));
    WH_SET(object, "start_ns", wh_json_number(thread->start_ns));
    WH_SET(object, "end_ns", wh_json_number(thread->end_ns));
    WH_SET(object, "cpu_ns", wh_json_number(thread->cpu_ns));
    WH_SET(object, "core_wait_ns", wh_json_number(thread->core_wait_ns));
    WH_SET(object, "lock_held_ns", wh_json_number(thread->lock_held_ns));
    WH_SET(object, "lock_held_estimated", json_boolean(thread->lock_held_estimated));
    WH_SET(object, "time_ns", states_json(thread->time_ns));
    WH_SET(object, "gil_takes", wh_json_number(thread->gil_takes));
    WH_SET(object, "gil_forced", wh_json_number(thread->gil_forced));
    WH_SET(object, "gil_voluntary", wh_json_number(thread->gil_voluntary));
    WH_SET(object, "gc_count", wh_json_number(thread->gc_count));
    WH_SET(object, "gc_ns", wh_json_number(thread->gc_ns));
    return object;
}

static json_t *blockage_json(const struct wh_blockage *blockage)
{
    const struct wh_thread *waiter = blockage->waiter;
    json_t *object = wh_json_row_of(blockage->resource->process);
    WH_SET(object, "kind", json_string(wh_kind_name(blockage->resource->kind)));
    WH_SET(object, "name", wh_json_text(blockage->resource->label));
    WH_SET(object, "holder", wh_json_text(blockage->holder->name));
    WH_SET(object, "holder_tid", wh_json_number(blockage->holder->tid));
    WH_SET(object, "waiter", wh_json_text(waiter ? waiter->name : NULL));
    WH_SET(object, "waiter_tid", wh_json_number_if(waiter, waiter ? waiter->tid : 0));
    WH_SET(object, "time_ns", wh_json_number(blockage->time_ns));
    WH_SET(object, "acquired_at", wh_json_frame(wh_stack_user_frame(blockage->stack)));
    json_t *doing = json_object();
    for (int activity = 0; activity < WH_COUNT_OF(activity); activity++) {
        if (blockage->doing[activity] > 0)
            WH_SET(doing, wh_activity_name(activity), json_real(blockage->doing[activity]));
    }
    WH_SET(object, "holder_doing", doing);
    return object;
}

static json_t *gc_json(const struct wh_process *process)
{
    json_t *object = wh_json_row_of(process);
    WH_SET(object, "count", wh_json_number(process->gc.count));
    WH_SET(object, "time_ns", wh_json_number(process->gc.time_ns));
    WH_SET(object, "longest_ns", wh_json_number_if(process->gc.longest_ns, process->gc.longest_ns));
    json_t *worst = json_array();
    for (guint i = 0; i < MIN(process->worst_gcs->len, WH_WORST_KEPT); i++) {
        const struct wh_span *span = &g_array_index(process->worst_gcs, struct wh_span, i);
        json_t *pause = json_object();
        WH_SET(pause, "thread", wh_json_text(span->thread->name));
        WH_SET(pause, "generation", wh_json_number(span->generation));
        WH_SET(pause, "start_ns", wh_json_number(span->start_ns));
        WH_SET(pause, "duration_ns", wh_json_number(span->duration_ns));
        WH_SET(pause, "at", wh_json_frame(wh_stack_user_frame(span->stack)));
        json_array_append_new(worst, pause);
    }
    WH_SET(object, "worst", worst);
    return object;
}

static json_t *notice_json(const struct wh_notice *notice)
{
    json_t *object = wh_json_row_of(notice->process);
    WH_SET(object, "kind", json_string(notice->kind));
    WH_SET(object, "count", wh_json_number(notice->count));
    WH_SET(object, "message", wh_json_text(notice->message));
    return object;
}

static void write_resources(struct writer *writer, const struct wh_recording *recording,
                            const char *name, enum wh_category category)
{
    begin_array(writer, name);
    WH_EACH (struct wh_resource, resource, recording->resources) {
        if (resource->category == category)
            row(writer, wh_json_resource(resource));
    }
}

static void write_tables(struct writer *writer, const struct wh_recording *recording)
{
    begin_array(writer, "processes");
    WH_EACH (struct wh_process, process, recording->processes)
        row(writer, process_json(process));
    begin_array(writer, "threads");
    WH_EACH (struct wh_process, process, recording->processes) {
        WH_EACH (struct wh_thread, thread, process->threads)
            row(writer, thread_json(thread));
    }
    write_resources(writer, recording, "gil", WH_CATEGORY_GIL);
    write_resources(writer, recording, "locks", WH_CATEGORY_LOCK);
    write_resources(writer, recording, "queues", WH_CATEGORY_QUEUE);
    write_resources(writer, recording, "syncs", WH_CATEGORY_SYNC);
    begin_array(writer, "blocked_by");
    WH_EACH (struct wh_process, process, recording->processes) {
        WH_EACH (struct wh_blockage, blockage, process->blockages)
            row(writer, blockage_json(blockage));
    }
    begin_array(writer, "gc");
    WH_EACH (struct wh_process, process, recording->processes) {
        if (process->gc.count)
            row(writer, gc_json(process));
    }
}

bool wh_write_json(const struct wh_report *report, FILE *stream, GError **error)
{
    const struct wh_recording *recording = report->recording;
    struct writer writer = {.stream = stream};
    (void)fprintf(stream, "{\n  \"format\": %d", JSON_FORMAT);
    member(&writer, "duration_ns", wh_json_number(recording->duration_ns));
    member(&writer, "lost_events", wh_json_number(recording->lost_events));
    member(&writer, "partial", json_boolean(recording->partial));
    begin_array(&writer, "notices");
    WH_EACH_IN (struct wh_notice, notice, recording->notices)
        row(&writer, notice_json(notice));

    begin_array(&writer, "findings");
    json_auto_t *findings = wh_json_findings(report);
    for (size_t i = 0; i < json_array_size(findings); i++)
        row(&writer, json_incref(json_array_get(findings, i)));

    write_tables(&writer, recording);
    member(&writer, "epoch_ns", json_integer(recording->epoch_ns));
    member(&writer, "events", wh_json_number(recording->events));
    (void)fputs("\n}\n", stream);
    return wh_flush_output(stream, error);
}
