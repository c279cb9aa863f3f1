/* Room on a file system, and trees of files. */
#pragma once

#include <fts.h>
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#define WH_KIB UINT64_C(1024)
#define WH_MIB (1024 * WH_KIB)

/* Bytes that this user can still write there; UINT64_MAX if no limit is known. */
uint64_t wh_free_space(const char *path);

bool wh_is_full(const char *path);

/* Sets errno on failure. */
bool wh_write_all(int file, const char *bytes, size_t size);

/* As from g_get_real_time. */
gint64 wh_modified_at(const struct stat *status);

/* `options` are those of fts_open. Without FTS_COMFOLLOW it follows no link. */
FTS *wh_tree_walk(const char *path, int options);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FTS, fts_close)

/* None follows links. */
uint64_t wh_tree_size(const char *path);
void wh_tree_remove(const char *path);
/* Also copies a single file. On failure, part of the copy may be left. */
bool wh_tree_copy(const char *from, const char *to);
