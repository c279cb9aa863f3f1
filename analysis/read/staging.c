#include "analysis/read/staging.h"

#include "analysis/error.h"
#include "analysis/model/each.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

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

static bool fill(const char *folder, const struct wh_chunk *chunk)
{
    WH_EACH (struct wh_stream_file, file, chunk->files) {
        g_autofree char *copy = counterpart(folder, file->path);
        if (!(file->damaged ? wh_stream_file_salvage(file, copy) : link_into(folder, file->path)))
            return false;
    }
    g_autofree char *metadata = g_build_filename(chunk->path, "metadata", NULL);
    return link_into(folder, metadata);
}

char *wh_stage_chunk(const struct wh_chunk *chunk, GError **error)
{
    char *folder = g_dir_make_tmp("whoheld-salvage-XXXXXX", NULL);
    if (folder && fill(folder, chunk))
        return folder;
    g_set_error(error, WH_ANALYSIS_ERROR, WH_ANALYSIS_SYSTEM,
                "'%s' is damaged, and no readable copy could be made in %s: %s. Set TMPDIR to a "
                "folder with room.",
                chunk->path, g_get_tmp_dir(), g_strerror(errno));
    if (folder)
        wh_unstage(folder);
    return NULL;
}
