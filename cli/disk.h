/* Room on a file system, and trees of files. */
#pragma once

#include <fts.h>
#include <glib.h>
#include <stdint.h>

#define WH_KIB UINT64_C(1024)
#define WH_MIB (1024 * WH_KIB)

/* Bytes that this user can still write there; UINT64_MAX if no limit is known. */
uint64_t wh_free_space(const char *path);

/* `options` are those of fts_open. Without FTS_COMFOLLOW it follows no link. */
FTS *wh_tree_walk(const char *path, int options);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FTS, fts_close)

/* Neither follows links. */
uint64_t wh_tree_size(const char *path);
void wh_tree_remove(const char *path);
