/* `report --json`. Rows are written one at a time, a line each, so that memory stays small. */
#include "analysis/output/json.h"

#include "analysis/model/each.h"
#include "analysis/output/stream.h"

#include <stdio_ext.h>

struct writer {
    FILE *stream;
    bool in_array, has_rows;
};

static void dump(struct writer *writer, json_t *value, size_t flags)
{
    json_dumpf(value, writer->stream, flags | JSON_ENCODE_ANY | JSON_REAL_PRECISION(6));
    json_decref(value);
}

static void begin_member(struct writer *writer, const char *name)
{
    const char *end_of_array = writer->has_rows ? "\n  ]" : "]";
    fprintf(writer->stream, "%s,\n  \"%s\": ", writer->in_array ? end_of_array : "", name);
    writer->in_array = writer->has_rows = false;
}

static void member(struct writer *writer, const char *name, json_t *value)
{
    begin_member(writer, name);
    dump(writer, value, 0);
}

static void begin_array(struct writer *writer, const char *name)
{
    begin_member(writer, name);
    fputc('[', writer->stream);
    writer->in_array = true;
}

static void begin_row(struct writer *writer)
{
    fputs(writer->has_rows ? ",\n    " : "\n    ", writer->stream);
    writer->has_rows = true;
}

static void row(struct writer *writer, json_t *value)
{
    begin_row(writer);
    dump(writer, value, 0);
}

static void write_resource(struct writer *writer, const struct wh_resource *resource)
{
    begin_row(writer);
    fputc('{', writer->stream);
    dump(writer, wh_json_resource(resource), JSON_EMBED);
    fputs(", \"threads\": [", writer->stream);
    const char *separator = "";
    WH_EACH (struct wh_usage, usage, resource->usages) {
        json_t *thread = wh_json_usage(resource, usage);
        if (thread) {
            fputs(separator, writer->stream);
            dump(writer, thread, 0);
            separator = ", ";
        }
    }
    fputs("]}", writer->stream);
}

static void write_resources(struct writer *writer, const struct wh_recording *recording,
                            const char *name, enum wh_category category)
{
    begin_array(writer, name);
    WH_EACH (struct wh_resource, resource, recording->resources) {
        if (resource->category == category)
            write_resource(writer, resource);
    }
}

static void write_timers(struct writer *writer, const struct wh_recording *recording, bool spans)
{
    begin_array(writer, spans ? "spans" : "timed");
    WH_EACH (struct wh_timer, timer, recording->timers) {
        if (timer->span == spans)
            row(writer, wh_json_timer(timer));
    }
}

static void write_actors(struct writer *writer, const struct wh_recording *recording)
{
    begin_array(writer, "actors");
    WH_EACH (const struct wh_process, process, recording->processes) {
        json_auto_t *actors = wh_json_actors(process);
        for (size_t i = 0; i < json_array_size(actors); i++)
            row(writer, json_incref(json_array_get(actors, i)));
    }
}

static void write_tables(struct writer *writer, const struct wh_recording *recording)
{
    begin_array(writer, "processes");
    WH_EACH (struct wh_process, process, recording->processes)
        row(writer, wh_json_process(process));
    begin_array(writer, "threads");
    WH_EACH (struct wh_process, process, recording->processes) {
        WH_EACH (struct wh_thread, thread, process->threads)
            row(writer, wh_json_thread(thread));
    }
    begin_array(writer, "tasks");
    WH_EACH (struct wh_process, process, recording->processes)
        WH_EACH (const struct wh_role, role, process->roles)
            if (role->most_alive)
                row(writer, wh_json_role(role));
    begin_array(writer, "loops");
    WH_EACH (struct wh_process, process, recording->processes) {
        WH_EACH (struct wh_loop, loop, process->loops)
            row(writer, wh_json_loop(loop));
    }
    write_resources(writer, recording, "gil", WH_CATEGORY_GIL);
    write_resources(writer, recording, "locks", WH_CATEGORY_LOCK);
    write_resources(writer, recording, "queues", WH_CATEGORY_QUEUE);
    write_resources(writer, recording, "syncs", WH_CATEGORY_SYNC);
    begin_array(writer, "blocked_by");
    WH_EACH (struct wh_process, process, recording->processes) {
        WH_EACH (struct wh_blockage, blockage, process->blockages)
            row(writer, wh_json_blockage(blockage));
    }
    write_timers(writer, recording, false);
    write_timers(writer, recording, true);
    begin_array(writer, "gc");
    WH_EACH (struct wh_process, process, recording->processes) {
        if (process->gc.count)
            row(writer, wh_json_gc(process));
    }
}

bool wh_json_write(const json_t *object, FILE *stream, GError **error)
{
    wh_begin_output(stream);
    json_dumpf(object, stream, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
    fputc('\n', stream);
    return wh_flush_output(stream, error);
}

bool wh_write_json(const struct wh_report *report, FILE *stream, GError **error)
{
    const struct wh_recording *recording = report->recording;
    struct writer writer = {.stream = stream};
    wh_begin_output(stream);
    __fsetlocking(stream, FSETLOCKING_BYCALLER); /* Jansson writes each token by itself */
    fprintf(stream, "{\n  \"format\": %d", WH_JSON_FORMAT);
    member(&writer, "duration_ns", wh_json_number(recording->duration_ns));
    member(&writer, "lost_events", wh_json_number(recording->lost_events));
    member(&writer, "partial", json_boolean(recording->partial));
    member(&writer, "estimated", json_boolean(recording->estimated));
    begin_array(&writer, "notices");
    WH_EACH_IN (struct wh_notice, notice, recording->notices)
        row(&writer, wh_json_notice(notice));

    begin_array(&writer, "findings");
    json_auto_t *findings = wh_json_findings(report);
    for (size_t i = 0; i < json_array_size(findings); i++)
        row(&writer, json_incref(json_array_get(findings, i)));
    member(&writer, "unexplained", wh_json_unexplained(report));
    member(&writer, "critical_path", wh_json_critical_path(report->critical_path));

    if (recording->options.is_dump)
        write_actors(&writer, recording);
    write_tables(&writer, recording);
    member(&writer, "epoch_ns", json_integer(recording->epoch_ns));
    member(&writer, "window", wh_json_window(recording));
    member(&writer, "events", wh_json_number(recording->events));
    member(&writer, "overhead", wh_json_overhead(recording));
    fputs("\n}\n", stream);
    return wh_flush_output(stream, error);
}
