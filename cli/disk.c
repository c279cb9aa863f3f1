#include "cli/disk.h"

#include <stdio.h>
#include <string.h>
#include <sys/statvfs.h>

uint64_t wh_free_space(const char *path)
{
    struct statvfs status;
    if (statvfs(path, &status) != 0)
        return UINT64_MAX;
    /* A file system with no limit counts no blocks. */
    return status.f_blocks ? (uint64_t)status.f_bavail * status.f_frsize : UINT64_MAX;
}

bool wh_is_full(const char *path)
{
    /* A write that fails can leave a few blocks free. */
    return wh_free_space(path) < 64 * WH_KIB;
}

bool wh_write_all(int file, const char *bytes, size_t size)
{
    for (ssize_t written; size; bytes += written, size -= (size_t)written)
        if ((written = write(file, bytes, size)) <= 0)
            return false;
    return true;
}

gint64 wh_modified_at(const struct stat *status)
{
    return status->st_mtim.tv_sec * G_USEC_PER_SEC + status->st_mtim.tv_nsec / 1000;
}

FTS *wh_tree_walk(const char *path, int options)
{
    return fts_open((char *[]){(char *)path, NULL}, FTS_PHYSICAL | FTS_NOCHDIR | options, NULL);
}

uint64_t wh_tree_size(const char *path)
{
    uint64_t size = 0;
    g_autoptr(FTS) tree = wh_tree_walk(path, 0);
    for (const FTSENT *entry; tree && (entry = fts_read(tree));) {
        if (entry->fts_info == FTS_F || entry->fts_info == FTS_D)
            size += (uint64_t)entry->fts_statp->st_size;
    }
    return size;
}

void wh_tree_remove(const char *path)
{
    g_autoptr(FTS) tree = wh_tree_walk(path, 0);
    for (const FTSENT *entry; tree && (entry = fts_read(tree));) {
        if (entry->fts_info != FTS_D)
            remove(entry->fts_path);
    }
}

static bool copy_file(const char *from, const char *to)
{
    g_autofree char *bytes = NULL;
    gsize length = 0;
    return g_file_get_contents(from, &bytes, &length, NULL) &&
           g_file_set_contents_full(to, bytes, (gssize)length, G_FILE_SET_CONTENTS_NONE, 0660,
                                    NULL);
}

bool wh_tree_copy(const char *from, const char *to)
{
    g_autoptr(FTS) tree = wh_tree_walk(from, 0);
    for (const FTSENT *entry; tree && (entry = fts_read(tree));) {
        g_autofree char *copy = g_strconcat(to, entry->fts_path + strlen(from), NULL);
        bool copied = entry->fts_info == FTS_D   ? g_mkdir_with_parents(copy, 0770) == 0
                      : entry->fts_info == FTS_F ? copy_file(entry->fts_path, copy)
                                                 : entry->fts_info == FTS_DP;
        if (!copied)
            return false;
    }
    return tree != NULL;
}
