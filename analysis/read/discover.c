#include "analysis/read/discover.h"

#include "analysis/error.h"
#include "analysis/model/each.h"
#include "analysis/read/kept_files.h"
#include "analysis/read/kept_notices.h"
#include "analysis/read/metadata.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

struct folder_search {
    struct wh_builder *builder;
    GHashTable *visited; /* folders, by device and inode */
    GHashTable *traces;  /* by UUID */
    bool by_index;
    bool saw_trace, saw_other_files;
};

static void free_chunk(void *pointer)
{
    struct wh_chunk *chunk = pointer;
    g_free(chunk->path);
    g_free(chunk->stand_in);
    g_ptr_array_unref(chunk->files);
    g_free(chunk);
}

typedef struct wh_chunk wh_chunk;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wh_chunk, free_chunk)

static void free_trace(void *trace)
{
    g_ptr_array_unref(((struct wh_trace *)trace)->chunks);
    g_free(trace);
}

/* CHANNEL_CPU, or CHANNEL_CPU_FILE under a limit on file size. */
static bool is_named_like_stream(const char *name)
{
    const char *number = strrchr(name, '_');
    return number && number[1] && !number[1 + strspn(number + 1, "0123456789")];
}

static void say_unreadable(struct folder_search *search, const char *path, const char *reason)
{
    search->saw_trace = true;
    wh_builder_damage(search->builder, "unreadable",
                      "Cannot read %s (%s). Report as the user who recorded it, or change its "
                      "permissions.",
                      path, reason);
}

/* Returns whether the file is, or was, a stream with events. */
static bool add_file(struct folder_search *search, struct wh_chunk *chunk, const char *path,
                     bool has_metadata)
{
    struct wh_stream_file *file = wh_stream_file_scan(path, search->by_index);
    if (!file) {
        if (has_metadata)
            say_unreadable(search, path, g_strerror(errno));
        chunk->needs_copy = true;
        return false;
    }
    bool was_stream = file->packets->len || (has_metadata && is_named_like_stream(path));
    bool has_events = file->has_events;
    if (file->damaged && was_stream)
        wh_builder_damage(search->builder, "damaged_stream",
                          "%s is truncated or damaged; only its sound part was read.", path);
    chunk->needs_copy |= file->damaged || file->has_bad_index;
    if (file->packets->len) {
        chunk->begin_ns = MIN(chunk->begin_ns, file->begin_ns);
        g_ptr_array_add(chunk->files, file);
    } else {
        wh_stream_file_free(file);
    }
    return has_events;
}

static void stand_in(struct wh_chunk *chunk, const char *metadata)
{
    g_free(chunk->stand_in);
    chunk->stand_in = g_strdup(metadata);
    chunk->needs_copy = true;
}

bool wh_chunk_use_spare(struct wh_chunk *chunk)
{
    g_autofree char *spare = chunk->uses_spare ? NULL : wh_metadata_find_spare(chunk->path);
    if (!spare)
        return false;
    stand_in(chunk, spare);
    chunk->uses_spare = true;
    return true;
}

static bool declares_whoheld(struct folder_search *search, struct wh_chunk *chunk)
{
    g_autofree char *path = g_build_filename(chunk->path, "metadata", NULL);
    enum wh_metadata metadata = wh_metadata_check(path);
    if (metadata == WH_METADATA_DAMAGED && wh_chunk_use_spare(chunk))
        return true;
    if (metadata == WH_METADATA_TOO_NEW)
        stand_in(chunk, path);
    if (metadata == WH_METADATA_UNREADABLE)
        say_unreadable(search, path, g_strerror(errno));
    if (metadata == WH_METADATA_DAMAGED)
        wh_builder_damage(search->builder, "damaged_metadata",
                          "%s has events, but its 'metadata' file, without which they cannot be "
                          "read, is missing or damaged. Copy the whole folder, after the session "
                          "has stopped.",
                          chunk->path);
    return metadata == WH_METADATA_OURS || metadata == WH_METADATA_TOO_NEW;
}

static void add_chunk(struct folder_search *search, struct wh_chunk *chunk)
{
    const struct wh_stream_file *first = chunk->files->pdata[0];
    g_autoptr(GBytes) uuid = g_bytes_new(first->uuid, WH_UUID_BYTES);
    struct wh_trace *trace = g_hash_table_lookup(search->traces, uuid);
    if (!trace) {
        trace = g_new0(struct wh_trace, 1);
        trace->chunks = g_ptr_array_new_with_free_func(free_chunk);
        g_hash_table_insert(search->traces, g_bytes_ref(uuid), trace);
    }
    g_ptr_array_add(trace->chunks, chunk);
}

static void examine(struct folder_search *search, const char *folder, GPtrArray *files,
                    bool has_metadata)
{
    g_autoptr(wh_chunk) chunk = g_new(struct wh_chunk, 1);
    *chunk = (struct wh_chunk){.path = g_strdup(folder),
                               .files = g_ptr_array_new_with_free_func(wh_stream_file_free),
                               .begin_ns = UINT64_MAX};
    bool has_events = false;
    WH_EACH (char, path, files) {
        if (has_metadata || is_named_like_stream(path))
            has_events |= add_file(search, chunk, path, has_metadata);
    }
    search->saw_trace |= chunk->files->len ||
                         (has_metadata && (!files->len || is_named_like_stream(files->pdata[0])));
    search->saw_other_files |= files->len > 0;
    if (has_events && declares_whoheld(search, chunk))
        add_chunk(search, g_steal_pointer(&chunk));
}

static void visit(struct folder_search *search, const char *folder, GQueue *to_visit)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    if (!listing) {
        say_unreadable(search, folder, g_strerror(errno));
        return;
    }
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    bool has_metadata = false;
    for (const char *name; (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        struct stat status;
        search->saw_other_files |= name[0] == '.';
        search->saw_trace |=
            g_str_equal(name, WH_SPARE_METADATA_FILE) || g_str_equal(name, WH_KEPT_NOTICES_FILE);
        if (name[0] == '.' || stat(path, &status) != 0)
            continue;
        if (S_ISDIR(status.st_mode) &&
            g_hash_table_add(search->visited, g_strdup_printf("%ju %ju", (uintmax_t)status.st_dev,
                                                              (uintmax_t)status.st_ino)))
            g_queue_push_tail(to_visit, g_steal_pointer(&path));
        else if (S_ISREG(status.st_mode) && g_str_equal(name, "metadata"))
            has_metadata = true;
        else if (S_ISREG(status.st_mode))
            g_ptr_array_add(files, g_steal_pointer(&path));
    }
    g_ptr_array_sort(files, wh_path_compare);
    examine(search, folder, files, has_metadata);
}

static bool search_under(struct folder_search *search, const char *root, GError **error)
{
    struct stat status;
    if (stat(root, &status) != 0) {
        g_set_error(error, WH_ANALYSIS_ERROR, WH_ANALYSIS_NO_FOLDER,
                    "cannot open '%s': %s. Name the folder that 'whoheld run -o' or 'lttng create "
                    "--output' wrote.",
                    root, g_strerror(errno));
        return false;
    }
    if (!S_ISDIR(status.st_mode)) {
        g_set_error(error, WH_ANALYSIS_ERROR, WH_ANALYSIS_NOT_A_TRACE,
                    "'%s' is a file, and a trace is a folder. Name the folder that 'whoheld run "
                    "-o' wrote; unpack an archive first.",
                    root);
        return false;
    }
    g_hash_table_remove_all(search->visited);
    search->saw_trace = search->saw_other_files = false;
    GQueue to_visit = G_QUEUE_INIT;
    for (char *folder = g_strdup(root); folder; folder = g_queue_pop_head(&to_visit)) {
        visit(search, folder, &to_visit);
        g_free(folder);
    }
    if (!search->saw_trace && search->saw_other_files) {
        g_set_error(
            error, WH_ANALYSIS_ERROR, WH_ANALYSIS_NOT_A_TRACE,
            "'%s' is not a trace, and holds none: no folder in it, hidden ones aside, has LTTng's "
            "metadata and streams. Record one with 'whoheld run -o DIR python app.py'.",
            root);
        return false;
    }
    return true;
}

GPtrArray *wh_discover_traces(const char *const *folders, bool by_index, struct wh_builder *builder,
                              GError **error)
{
    g_autoptr(GHashTable) visited = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) by_uuid =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    struct folder_search search = {builder, visited, by_uuid, by_index, false, false};
    bool found = true;
    for (; *folders && found; folders++)
        found = search_under(&search, *folders, error);

    g_autoptr(GPtrArray) traces = g_ptr_array_new_with_free_func(free_trace);
    WH_EACH_VALUE (struct wh_trace, trace, by_uuid)
        g_ptr_array_add(traces, trace);
    return found ? g_steal_pointer(&traces) : NULL;
}
