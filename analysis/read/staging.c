#include "analysis/read/staging.h"

#include "analysis/error.h"
#include "analysis/model/each.h"
#include "analysis/read/metadata.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    /* More than any rewritten metadata takes. */
    METADATA_BYTES = 128 * 1024,
};

void wh_unstage(void *folder)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        unlink(path);
    }
    rmdir(folder);
    g_free(folder);
}

static char *counterpart(const char *folder, const char *original)
{
    g_autofree char *name = g_path_get_basename(original);
    return g_build_filename(folder, name, NULL);
}

static bool link_into(const char *folder, const char *original)
{
    g_autofree char *target = realpath(original, NULL);
    g_autofree char *path = counterpart(folder, original);
    return target && symlink(target, path) == 0;
}

static bool add_metadata(const char *folder, const struct wh_chunk *chunk)
{
    g_autofree char *own = g_build_filename(chunk->path, "metadata", NULL);
    if (!chunk->stand_in)
        return link_into(folder, own);
    const struct wh_stream_file *first = chunk->files->pdata[0];
    g_autofree char *text = wh_metadata_rewrite(chunk->stand_in, first->uuid);
    g_autofree char *path = counterpart(folder, own);
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
}

/* A sound file that is wanted whole needs only a link. */
static bool needs_copy(const struct wh_stream_file *file, struct wh_extent extent)
{
    return file->damaged || extent.bytes < file->bytes;
}

static bool fill(const char *folder, const struct wh_chunk *chunk, struct wh_period period)
{
    WH_EACH (struct wh_stream_file, file, chunk->files) {
        struct wh_extent extent = wh_stream_file_find(file, period);
        g_autofree char *copy = counterpart(folder, file->path);
        if (extent.packets && !(needs_copy(file, extent) ? wh_stream_file_copy(file, extent, copy)
                                                         : link_into(folder, file->path)))
            return false;
    }
    return add_metadata(folder, chunk);
}

/* Others need the room too, so the copy may take half of it. */
static bool has_room(const char *place, const struct wh_chunk *chunk, struct wh_period period)
{
    uint64_t size = METADATA_BYTES;
    WH_EACH (struct wh_stream_file, file, chunk->files) {
        struct wh_extent extent = wh_stream_file_find(file, period);
        size += needs_copy(file, extent) ? extent.bytes : 0;
    }
    struct statvfs disk;
    if (statvfs(place, &disk) != 0)
        return false;
    errno = ENOSPC;
    return !disk.f_blocks || size <= disk.f_bavail * disk.f_frsize / 2;
}

static char *stage_in(const char *place, const struct wh_chunk *chunk, struct wh_period period)
{
    g_autofree char *folder = g_build_filename(place, "whoheld-salvage-XXXXXX", NULL);
    if (!has_room(place, chunk, period) || !g_mkdtemp(folder))
        return NULL;
    if (fill(folder, chunk, period))
        return g_steal_pointer(&folder);
    int cause = errno;
    wh_unstage(g_steal_pointer(&folder));
    errno = cause;
    return NULL;
}

/* g_get_tmp_dir keeps its first answer, and a glance at a running recording sets its own. */
static const char *first_place(void)
{
    const char *place = g_getenv("TMPDIR");
    return place && *place ? place : g_get_tmp_dir();
}

char *wh_stage_period(const struct wh_chunk *chunk, struct wh_period period)
{
    char *folder = stage_in(first_place(), chunk, period);
    int cause = errno;
    /* A full disk is a common cause of damage. */
    if (!folder)
        folder = stage_in("/dev/shm", chunk, period);
    errno = cause;
    return folder;
}

char *wh_stage_chunk(const struct wh_chunk *chunk, GError **error)
{
    char *folder = wh_stage_period(chunk, WH_ALL_TIME);
    int cause = errno;
    if (!folder)
        g_set_error(error, WH_ANALYSIS_ERROR, WH_ANALYSIS_SYSTEM,
                    "'%s' can be read only from a copy, and none could be made in %s: %s. Set "
                    "TMPDIR to a folder with room.",
                    chunk->path, first_place(), g_strerror(cause));
    return folder;
}
