#include "analysis/read/trace.h"

#include "analysis/model/each.h"
#include "analysis/read/staging.h"

enum {
    /* Decoding a byte takes far longer than copying it. */
    COPIED_FOR_ONE_SKIPPED = 16,
};

uint64_t wh_trace_whole_from(const struct wh_trace *trace)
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

static struct wh_extent extent_of(const struct wh_chunk *chunk, struct wh_period period)
{
    struct wh_extent all = {0};
    WH_EACH (struct wh_stream_file, file, chunk->files) {
        struct wh_extent extent = wh_stream_file_find(file, period);
        all.bytes += extent.bytes;
        all.packets += extent.packets;
    }
    return all;
}

/* babeltrace2 cannot seek but by decoding, so it is given a copy of just the packets it needs. */
static char *copy_if_worthwhile(const struct wh_chunk *chunk, struct wh_period period)
{
    uint64_t wanted = extent_of(chunk, period).bytes;
    uint64_t skipped = extent_of(chunk, WH_ALL_TIME).bytes - wanted;
    return skipped > wanted / COPIED_FOR_ONE_SKIPPED ? wh_stage_period(chunk, period) : NULL;
}

enum outcome {
    READ,
    REFUSED,
    FAILED,
};

static enum outcome read_chunks(struct wh_pass *pass, struct wh_chunk **chunks, guint count,
                                GError **error)
{
    g_autoptr(GPtrArray) copies = g_ptr_array_new_with_free_func(wh_unstage);
    g_autoptr(GPtrArray) folders = g_ptr_array_new();
    for (guint i = 0; i < count; i++) {
        char *copy = copy_if_worthwhile(chunks[i], pass->period);
        if (!copy && chunks[i]->needs_copy) {
            copy = wh_stage_chunk(chunks[i], error);
            if (!copy)
                return FAILED;
        }
        if (copy)
            g_ptr_array_add(copies, copy);
        g_ptr_array_add(folders, copy ?: chunks[i]->path);
    }
    return wh_run_graph(pass, folders) ? READ : REFUSED;
}

/* One bad chunk makes babeltrace2 refuse all the chunks. */
static bool read_one_by_one(struct wh_pass *pass, const GPtrArray *chunks, GError **error)
{
    WH_EACH (struct wh_chunk, chunk, chunks) {
        enum outcome outcome = read_chunks(pass, &chunk, 1, error);
        if (outcome == REFUSED && wh_chunk_use_spare(chunk))
            outcome = read_chunks(pass, &chunk, 1, error);
        if (outcome == FAILED)
            return false;
        chunk->refused = outcome == REFUSED;
    }
    return true;
}

void wh_trace_open(struct wh_pass *pass, const struct wh_trace *trace)
{
    pass->discarded_events = pass->broken_streams = 0;
    wh_builder_begin_trace(pass->builder, wh_trace_whole_from(trace));
}

bool wh_trace_feed(struct wh_pass *pass, const struct wh_trace *trace, GError **error)
{
    g_autoptr(GPtrArray) chunks = g_ptr_array_new();
    WH_EACH (struct wh_chunk, chunk, trace->chunks) {
        if (!chunk->refused && extent_of(chunk, pass->period).packets)
            g_ptr_array_add(chunks, chunk);
    }
    enum outcome outcome =
        chunks->len ? read_chunks(pass, (struct wh_chunk **)chunks->pdata, chunks->len, error)
                    : READ;
    return outcome == READ || (outcome == REFUSED && read_one_by_one(pass, chunks, error));
}

uint64_t wh_trace_count_packets(const struct wh_trace *trace, struct wh_period period)
{
    uint64_t packets = 0;
    WH_EACH (struct wh_chunk, chunk, trace->chunks)
        packets += extent_of(chunk, period).packets;
    return packets;
}

void wh_trace_close(struct wh_pass *pass, const struct wh_trace *trace)
{
    wh_builder_end_trace(pass->builder, pass->discarded_events);
    bool damage_is_known = false;
    WH_EACH (struct wh_chunk, chunk, trace->chunks) {
        if (chunk->refused)
            wh_builder_damage(pass->builder, "damaged_metadata",
                              "%s cannot be read: its 'metadata' file is truncated or damaged, or "
                              "does not match its streams. Copy the whole folder again, after the "
                              "session has stopped.",
                              chunk->path);
        WH_EACH (struct wh_stream_file, file, chunk->files)
            damage_is_known |= file->damaged;
    }
    const struct wh_chunk *first = trace->chunks->pdata[0];
    if (pass->broken_streams && !damage_is_known)
        wh_builder_damage(pass->builder, "damaged_stream",
                          "A stream in %s is damaged, and was read only up to the damage.",
                          first->path);
}
