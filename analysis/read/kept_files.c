#include "analysis/read/kept_files.h"

#include <fts.h>
#include <stdlib.h>
#include <string.h>

static void find_under(const char *root, const char *name, GPtrArray *paths)
{
    FTS *tree = fts_open((char *[]){(char *)root, NULL}, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    for (FTSENT *entry; tree && (entry = fts_read(tree));) {
        /* "ust" is LTTng's, and has a folder for each process. */
        if (entry->fts_level > 0 && (entry->fts_name[0] == '.' || !strcmp(entry->fts_name, "ust")))
            fts_set(tree, entry, FTS_SKIP);
        else if (entry->fts_info == FTS_F && g_str_equal(entry->fts_name, name))
            g_ptr_array_add(paths, g_strdup(entry->fts_path));
    }
    if (tree)
        fts_close(tree);
}

static void find_above(const char *root, const char *name, GPtrArray *paths)
{
    g_autofree char *absolute = realpath(root, NULL);
    g_auto(GStrv) parts = g_regex_split_simple(
        "(?:/archives(?:/[^/]+)?|/archives/[^/]+/ust|/ust)(?:/pid(?:/[^/]+)?)?$",
        absolute ? absolute : "", 0, 0);
    if (g_strv_length(parts) < 2)
        return;
    g_autofree char *path = g_build_filename(parts[0], name, NULL);
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        g_ptr_array_add(paths, g_steal_pointer(&path));
}

int wh_path_compare(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

GPtrArray *wh_kept_files(const char *const *folders, const char *name)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (; *folders; folders++) {
        find_under(*folders, name, paths);
        find_above(*folders, name, paths);
    }
    g_ptr_array_sort(paths, wh_path_compare);
    return paths;
}
