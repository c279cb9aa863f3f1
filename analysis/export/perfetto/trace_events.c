#include "analysis/export/perfetto/trace_events.h"

#include "analysis/model/each.h"
#include "analysis/model/native.h"

enum {
    LARGEST_REAL_ID = 1 << 22, /* Linux's PID_MAX_LIMIT */
    MOST_FRAMES = 64,
    INSIDE_NS = 4, /* from a slice's edge to a moment that is in it however times are rounded */
};

static void free_json(void *value)
{
    json_decref(value);
}

void wh_trace_begin(struct wh_trace_writer *writer, FILE *stream)
{
    *writer = (struct wh_trace_writer){
        .stream = stream,
        .pids = g_hash_table_new(NULL, NULL),
        .tids = g_hash_table_new(NULL, NULL),
        .stacks = g_hash_table_new_full(NULL, NULL, NULL, free_json),
        .last_made_up_id = LARGEST_REAL_ID,
    };
    fputs("{\"traceEvents\":[", stream);
}

void wh_trace_end(struct wh_trace_writer *writer)
{
    fputs("\n],\"displayTimeUnit\":\"ns\"}\n", writer->stream);
    g_hash_table_unref(writer->pids);
    g_hash_table_unref(writer->tids);
    g_hash_table_unref(writer->stacks);
}

static json_t *microseconds(uint64_t ns)
{
    return json_real((double)ns / 1000);
}

static json_t *new_event(const struct wh_trace_writer *writer, const char *phase, uint32_t track,
                         const char *category, const char *name, uint64_t at_ns)
{
    return json_pack("{ss ss so sI sI so}", "ph", phase, "cat", category, "name",
                     wh_json_text(name), "pid", (json_int_t)writer->pid, "tid", (json_int_t)track,
                     "ts", microseconds(at_ns));
}

static void put(struct wh_trace_writer *writer, json_t *event, json_t *args)
{
    WH_SET(event, "args", args);
    fputs(writer->has_events ? ",\n" : "\n", writer->stream);
    json_dumpf(event, writer->stream, JSON_COMPACT | JSON_REAL_PRECISION(15));
    json_decref(event);
    writer->has_events = true;
}

static uint32_t claim(struct wh_trace_writer *writer, GHashTable *used, uint32_t id)
{
    bool usable = id && id <= LARGEST_REAL_ID && g_hash_table_add(used, GUINT_TO_POINTER(id));
    return usable ? id : ++writer->last_made_up_id;
}

void wh_trace_process(struct wh_trace_writer *writer, uint32_t pid, const char *name)
{
    writer->pid = claim(writer, writer->pids, pid);
    put(writer, new_event(writer, "M", writer->pid, "__metadata", "process_name", 0),
        json_pack("{so}", "name", wh_json_text(name)));
}

uint32_t wh_trace_track(struct wh_trace_writer *writer, uint32_t tid, const char *name)
{
    uint32_t track = claim(writer, writer->tids, tid);
    put(writer, new_event(writer, "M", track, "__metadata", "thread_name", 0),
        json_pack("{so}", "name", wh_json_text(name)));
    return track;
}

void wh_trace_slice(struct wh_trace_writer *writer, uint32_t track, const char *category,
                    const char *name, uint64_t start_ns, uint64_t end_ns, json_t *args)
{
    json_t *event = new_event(writer, "X", track, category, name, start_ns);
    WH_SET(event, "dur", microseconds(end_ns - start_ns - (end_ns > start_ns)));
    put(writer, event, args);
}

void wh_trace_counter(struct wh_trace_writer *writer, const char *name, const char *series,
                      uint64_t at_ns, uint64_t value)
{
    put(writer, new_event(writer, "C", writer->pid, "queue", name, at_ns),
        json_pack("{so}", series, wh_json_number(value)));
}

struct wh_trace_point wh_trace_after_start(uint32_t track, uint64_t start_ns, uint64_t end_ns)
{
    return (struct wh_trace_point){track, start_ns + MIN(INSIDE_NS, (end_ns - start_ns) / 2)};
}

struct wh_trace_point wh_trace_before_end(uint32_t track, uint64_t start_ns, uint64_t end_ns)
{
    return (struct wh_trace_point){track, end_ns - MIN(INSIDE_NS, (end_ns - start_ns + 1) / 2)};
}

struct wh_trace_point wh_trace_instant(struct wh_trace_writer *writer, uint32_t track,
                                       const char *category, const char *name, uint64_t at_ns,
                                       json_t *args)
{
    json_t *event = new_event(writer, "i", track, category, name, at_ns);
    WH_SET(event, "s", json_string("t")); /* of the thread, and not of the process */
    put(writer, event, args);
    return (struct wh_trace_point){track, at_ns};
}

void wh_trace_flow(struct wh_trace_writer *writer, const char *name, struct wh_trace_point from,
                   struct wh_trace_point to)
{
    json_t *start = new_event(writer, "s", from.track, "wake", name, from.at_ns);
    json_t *finish = new_event(writer, "f", to.track, "wake", name, to.at_ns);
    WH_SET(start, "id", wh_json_number(++writer->flows));
    WH_SET(finish, "id", wh_json_number(writer->flows));
    WH_SET(finish, "bp", json_string("e")); /* the enclosing slice, and not the next */
    put(writer, start, json_object());
    put(writer, finish, json_object());
}

static json_t *stack_text(const struct wh_stack *frame)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (int depth = 0; frame && depth < MOST_FRAMES; depth++, frame = frame->caller) {
        g_autofree char *line = wh_frame_describe(frame);
        g_string_append_printf(text, "%s%s", depth ? "\n" : "", line);
    }
    return wh_json_text(g_string_append(text, frame ? "\n…" : "")->str);
}

void wh_trace_add_stack(struct wh_trace_writer *writer, json_t *args, const char *key,
                        const struct wh_stack *stack)
{
    if (!stack)
        return;
    if (!g_hash_table_contains(writer->stacks, stack))
        g_hash_table_insert(writer->stacks, (void *)stack, stack_text(stack));
    json_object_set(args, key, g_hash_table_lookup(writer->stacks, stack));
}

struct track {
    uint32_t id;
    uint64_t busy_until_ns;
};

uint32_t wh_trace_free_track(struct wh_trace_writer *writer, struct wh_track_set *set,
                             uint64_t start_ns, uint64_t end_ns)
{
    if (!set->tracks)
        set->tracks = g_array_new(FALSE, FALSE, sizeof(struct track));
    WH_EACH_IN (struct track, track, set->tracks) {
        if (track->busy_until_ns <= start_ns) {
            track->busy_until_ns = end_ns;
            return track->id;
        }
    }
    struct track track = {wh_trace_track(writer, 0, set->name), end_ns};
    g_array_append_val(set->tracks, track);
    return track.id;
}

void wh_track_set_clear(struct wh_track_set *set)
{
    g_clear_pointer(&set->name, g_free);
    g_clear_pointer(&set->tracks, g_array_unref);
}

void wh_trace_add_native_stack(struct wh_trace_writer *writer, json_t *args,
                               const struct wh_actor *actor, const struct wh_stack *stack,
                               unsigned states)
{
    if (stack && actor->thread->process->recording->options.native)
        wh_trace_add_stack(writer, args, "usual_native_stack",
                           wh_native_place_of(actor, stack, states).stack);
}
