#include "analysis/read/reader.h"

#include "analysis/error.h"
#include "analysis/model/each.h"
#include "analysis/read/graph.h"
#include "analysis/read/staging.h"

#include <string.h>

typedef const bt_plugin plugin;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(plugin, bt_plugin_put_ref)

struct reader {
    const bt_component_class_source *ctf;
    struct wh_builder *builder;
    struct wh_pass pass;
};

static int oldest_chunk_first(const void *a, const void *b)
{
    const struct wh_chunk *first = *(struct wh_chunk *const *)a;
    const struct wh_chunk *second = *(struct wh_chunk *const *)b;
    if (first->begin_ns != second->begin_ns)
        return first->begin_ns < second->begin_ns ? -1 : 1;
    return strcmp(first->path, second->path);
}

/* Only traces of one host can hold the same process, so that host's clock is the one to sort by. */
static int oldest_trace_first(const void *a, const void *b)
{
    return oldest_chunk_first((*(struct wh_trace *const *)a)->chunks->pdata,
                              (*(struct wh_trace *const *)b)->chunks->pdata);
}

/* The latest start of a stream whose first packets are gone. */
static uint64_t whole_from(const struct wh_trace *trace)
{
    g_autoptr(GHashTable) firsts = g_hash_table_new(g_int64_hash, g_int64_equal);
    WH_EACH (struct wh_chunk, chunk, trace->chunks) {
        WH_EACH (struct wh_stream_file, file, chunk->files) {
            const struct wh_stream_file *first = g_hash_table_lookup(firsts, &file->stream);
            if (!first || file->number < first->number)
                g_hash_table_insert(firsts, &file->stream, file);
        }
    }
    uint64_t moment_ns = 0;
    WH_EACH_VALUE (struct wh_stream_file, file, firsts) {
        if (file->number > 0 && !file->damaged)
            moment_ns = MAX(moment_ns, file->begin_ns);
    }
    return moment_ns;
}

enum outcome {
    READ,
    REFUSED,
    FAILED,
};

static enum outcome read_chunks(struct reader *reader, struct wh_chunk **chunks, guint count,
                                GError **error)
{
    g_autoptr(GPtrArray) copies = g_ptr_array_new_with_free_func(wh_unstage);
    g_autoptr(GPtrArray) folders = g_ptr_array_new();
    for (guint i = 0; i < count; i++) {
        char *folder = chunks[i]->path;
        if (chunks[i]->needs_copy) {
            folder = wh_stage_chunk(chunks[i], error);
            if (!folder)
                return FAILED;
            g_ptr_array_add(copies, folder);
        }
        g_ptr_array_add(folders, folder);
    }
    return wh_run_graph(reader->ctf, folders, reader->builder, &reader->pass) ? READ : REFUSED;
}

/* One bad chunk makes babeltrace2 refuse all the chunks. */
static bool read_one_by_one(struct reader *reader, const struct wh_trace *trace, GError **error)
{
    WH_EACH (struct wh_chunk, chunk, trace->chunks) {
        enum outcome outcome = read_chunks(reader, &chunk, 1, error);
        if (outcome == REFUSED && wh_chunk_use_spare(chunk))
            outcome = read_chunks(reader, &chunk, 1, error);
        if (outcome == FAILED)
            return false;
        if (outcome == REFUSED)
            wh_builder_damage(reader->builder, "damaged_metadata",
                              "%s cannot be read: its 'metadata' file is truncated or damaged, or "
                              "does not match its streams. Copy the whole folder again, after the "
                              "session has stopped.",
                              chunk->path);
    }
    return true;
}

static bool read_trace(struct reader *reader, const struct wh_trace *trace, GError **error)
{
    reader->pass.discarded_events = reader->pass.broken_streams = 0;
    wh_builder_begin_trace(reader->builder, whole_from(trace));
    enum outcome outcome =
        read_chunks(reader, (struct wh_chunk **)trace->chunks->pdata, trace->chunks->len, error);
    if (outcome == FAILED || (outcome == REFUSED && !read_one_by_one(reader, trace, error)))
        return false;
    wh_builder_end_trace(reader->builder, reader->pass.discarded_events);

    bool damage_is_known = false;
    WH_EACH (struct wh_chunk, chunk, trace->chunks) {
        WH_EACH (struct wh_stream_file, file, chunk->files)
            damage_is_known |= file->damaged;
    }
    const struct wh_chunk *first = trace->chunks->pdata[0];
    if (reader->pass.broken_streams && !damage_is_known)
        wh_builder_damage(reader->builder, "damaged_stream",
                          "A stream in %s is damaged, and was read only up to the damage.",
                          first->path);
    return true;
}

static uint64_t count_packets(const GPtrArray *traces)
{
    uint64_t packets = 0;
    WH_EACH (struct wh_trace, trace, traces) {
        WH_EACH (struct wh_chunk, chunk, trace->chunks) {
            WH_EACH (struct wh_stream_file, file, chunk->files)
                packets += file->packets;
        }
    }
    return packets;
}

bool wh_read_traces(const char *const *folders, struct wh_builder *builder, GError **error)
{
    g_autoptr(GPtrArray) traces = wh_discover_traces(folders, builder, error);
    if (!traces || !traces->len)
        return traces != NULL;
    WH_EACH (struct wh_trace, trace, traces)
        g_ptr_array_sort(trace->chunks, oldest_chunk_first);
    g_ptr_array_sort(traces, oldest_trace_first);

    bt_logging_set_global_level(BT_LOGGING_LEVEL_NONE);
    g_autoptr(plugin) ctf = NULL;
    if (bt_plugin_find("ctf", BT_TRUE, BT_FALSE, BT_TRUE, BT_TRUE, BT_FALSE, &ctf) != 0) {
        bt_current_thread_clear_error();
        g_set_error(error, WH_ANALYSIS_ERROR, WH_ANALYSIS_SYSTEM,
                    "babeltrace2's 'ctf' plugin is missing. Install the libbabeltrace2-0 package, "
                    "or set BABELTRACE_PLUGIN_PATH.");
        return false;
    }
    struct reader reader = {
        .ctf = bt_plugin_borrow_source_component_class_by_name_const(ctf, "fs"),
        .builder = builder,
        .pass.packets = count_packets(traces),
    };
    bool unfinished = false;
    WH_EACH (struct wh_trace, trace, traces) {
        if (!read_trace(&reader, trace, error))
            return false;
        WH_EACH (struct wh_chunk, chunk, trace->chunks)
            unfinished |= chunk->uses_spare;
    }
    if (unfinished)
        wh_builder_damage(builder, "unfinished",
                          "LTTng had not finished writing this trace, so its end is missing.");
    return true;
}
