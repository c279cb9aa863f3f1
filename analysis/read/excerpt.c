#include "analysis/read/excerpt.h"

#include "analysis/error.h"
#include "analysis/model/each.h"
#include "analysis/model/ledger/ledger.h"
#include "analysis/read/discover.h"
#include "analysis/read/metadata.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static int by_stream_and_time(const void *first, const void *second)
{
    const struct wh_stream_file *a = *(void *const *)first, *b = *(void *const *)second;
    return WH_COMPARE(a->stream, b->stream) ?: WH_COMPARE(a->number, b->number);
}

/* Those that have packets of the period, with each stream's together and in order. */
static GPtrArray *files_for(const struct wh_trace *trace, struct wh_period period,
                            uint64_t *newest_ns)
{
    GPtrArray *files = g_ptr_array_new();
    WH_EACH (const struct wh_chunk, chunk, trace->chunks) {
        WH_EACH (struct wh_stream_file, file, chunk->files) {
            *newest_ns = MAX(*newest_ns, file->events.to_ns);
            if (wh_stream_file_find(file, period).packets)
                g_ptr_array_add(files, file);
        }
    }
    g_ptr_array_sort(files, by_stream_and_time);
    return files;
}

static bool write_streams(const GPtrArray *files, struct wh_period period, const char *folder)
{
    const struct wh_stream_file *first = NULL;
    WH_EACH (const struct wh_stream_file, file, files) {
        if (!first || first->stream != file->stream)
            first = file;
        g_autofree char *name = g_path_get_basename(first->path);
        g_autofree char *path = g_build_filename(folder, name, NULL);
        int copy = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0660);
        if (copy < 0)
            return false;
        /* sendfile refuses O_APPEND. */
        bool written = lseek(copy, 0, SEEK_END) >= 0 && wh_stream_file_append(file, period, copy);
        if (close(copy) != 0 || !written)
            return false;
    }
    return true;
}

/* From the oldest chunk, since the newest one's may be half written. */
static bool write_metadata(const struct wh_trace *trace, const char *folder)
{
    const struct wh_chunk *oldest = trace->chunks->pdata[0];
    WH_EACH (const struct wh_chunk, chunk, trace->chunks) {
        if (chunk->begin_ns < oldest->begin_ns)
            oldest = chunk;
    }
    const struct wh_stream_file *first = oldest->files->pdata[0];
    g_autofree char *own = g_build_filename(oldest->path, "metadata", NULL);
    g_autofree char *text = wh_metadata_rewrite(oldest->stand_in ?: own, first->uuid);
    g_autofree char *path = g_build_filename(folder, "metadata", NULL);
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0660, NULL);
}

static bool lacks_metadata(const struct wh_builder *builder)
{
    WH_EACH_IN (const struct wh_given_notice, given, wh_builder_ledgers(builder)->notices) {
        if (g_str_equal(given->notice.kind, "damaged_metadata"))
            return true;
    }
    return false;
}

bool wh_excerpt_write(const char *const *folders, struct wh_period period, const char *ctf,
                      uint64_t *newest_ns, GError **error)
{
    *newest_ns = 0;
    g_autoptr(wh_builder) builder = wh_builder_new(NULL);
    g_autoptr(GPtrArray) traces = wh_discover_traces(folders, false, builder, error);
    if (!traces)
        return false;
    if (lacks_metadata(builder)) {
        g_set_error(error, WH_ANALYSIS_ERROR, WH_ANALYSIS_DAMAGED,
                    "LTTng has not yet written the metadata that decodes the events.");
        return false;
    }
    WH_EACH (const struct wh_trace, trace, traces) {
        g_autoptr(GPtrArray) files = files_for(trace, period, newest_ns);
        const struct wh_chunk *chunk = trace->chunks->pdata[0];
        g_autofree char *process = g_path_get_basename(chunk->path);
        g_autofree char *folder = g_build_filename(ctf, "ust", "pid", process, NULL);
        if (files->len &&
            (g_mkdir_with_parents(folder, 0770) != 0 || !write_metadata(trace, folder) ||
             !write_streams(files, period, folder))) {
            g_set_error(error, WH_ANALYSIS_ERROR, WH_ANALYSIS_SYSTEM,
                        "cannot copy the last seconds to %s: %s.", ctf, g_strerror(errno));
            return false;
        }
    }
    return true;
}
