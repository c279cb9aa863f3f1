#include "cli/disk.h"

#include <stdio.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

uint64_t wh_free_space(const char *path)
{
    struct statvfs status;
    if (statvfs(path, &status) != 0)
        return UINT64_MAX;
    /* A file system with no limit counts no blocks. */
    return status.f_blocks ? (uint64_t)status.f_bavail * status.f_frsize : UINT64_MAX;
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
