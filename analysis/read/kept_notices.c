#include "analysis/read/kept_notices.h"

#include "analysis/model/each.h"

#include <fcntl.h>
#include <fts.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Tells the file from another of that name. */
#define FORMAT_KEY "whoheld_notices"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

static json_t *describe(const struct wh_kept_notice *notice)
{
    g_autofree char *message = g_utf8_make_valid(notice->message, -1);
    return json_pack("{ss sI sb ss}", "kind", notice->kind, "count", (json_int_t)notice->count,
                     "partial", notice->partial, "message", message);
}

static bool overwrite(const char *path, const json_t *root)
{
    g_autofree char *text = json_dumps(root, JSON_INDENT(2));
    int file = text ? open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0660) : -1;
    if (file < 0)
        return false;
    ssize_t length = (ssize_t)strlen(text);
    bool written = write(file, text, (size_t)length) == length && ftruncate(file, length) == 0;
    return close(file) == 0 && written;
}

bool wh_kept_notices_write(const struct wh_kept_notices *kept, const char *folder)
{
    json_t *notices = json_array();
    WH_EACH_IN (struct wh_kept_notice, notice, kept->notices)
        json_array_append_new(notices, describe(notice));
    g_autoptr(json_t) root =
        json_pack("{si sI sI so}", FORMAT_KEY, 1, "began_ns", (json_int_t)kept->began_ns,
                  "ended_ns", (json_int_t)kept->ended_ns, "notices", notices);
    g_autofree char *path = g_build_filename(folder, WH_KEPT_NOTICES_FILE, NULL);
    return overwrite(path, root);
}

bool wh_kept_notices_add(const char *folder, struct wh_kept_notice notice)
{
    g_autofree char *path = g_build_filename(folder, WH_KEPT_NOTICES_FILE, NULL);
    g_autoptr(json_t) root = json_load_file(path, 0, NULL);
    return json_array_append_new(json_object_get(root, "notices"), describe(&notice)) == 0 &&
           overwrite(path, root);
}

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

/* `place` starts each message. False if the file is not as it was written. */
static bool feed(json_t *root, const char *place, struct wh_builder *builder)
{
    json_int_t began_ns = 0;
    json_int_t ended_ns = 0;
    json_t *notices = NULL;
    if (json_unpack(root, "{sI sI so}", "began_ns", &began_ns, "ended_ns", &ended_ns, "notices",
                    &notices) != 0)
        return false;
    wh_builder_cover(builder, began_ns, ended_ns ? ended_ns : INT64_MAX);
    for (size_t i = 0; i < json_array_size(notices); i++) {
        const char *kind = NULL;
        const char *message = NULL;
        json_int_t count = 0;
        int partial = 0;
        if (json_unpack(json_array_get(notices, i), "{ss sI sb ss}", "kind", &kind, "count", &count,
                        "partial", &partial, "message", &message) != 0 ||
            count < 0)
            return false;
        g_autofree char *placed = g_strconcat(place, message, NULL);
        wh_builder_notice(builder, (struct wh_notice){kind, NULL, (uint64_t)count, placed},
                          partial);
    }
    return json_is_array(notices);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static bool is_beside_a_trace(const char *folder)
{
    g_autofree char *streams = g_build_filename(folder, "ust", NULL);
    g_autofree char *archives = g_build_filename(folder, "archives", NULL);
    return g_file_test(streams, G_FILE_TEST_IS_DIR) || g_file_test(archives, G_FILE_TEST_IS_DIR);
}

GPtrArray *wh_kept_files(const char *const *folders, const char *name)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (; *folders; folders++) {
        find_under(*folders, name, paths);
        find_above(*folders, name, paths);
    }
    g_ptr_array_sort(paths, by_name);
    return paths;
}

void wh_kept_notices_read(const char *const *folders, struct wh_builder *builder)
{
    g_autoptr(GPtrArray) paths = wh_kept_files(folders, WH_KEPT_NOTICES_FILE);

    /* A trace that is named twice, or with a copy of it, counts once. */
    g_autoptr(GHashTable) texts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) roots = g_ptr_array_new_with_free_func((GDestroyNotify)json_decref);
    g_autoptr(GPtrArray) places = g_ptr_array_new_with_free_func(g_free);
    WH_EACH (char, path, paths) {
        g_autofree char *folder = g_path_get_dirname(path);
        g_autoptr(json_t) root = json_load_file(path, 0, NULL);
        if (json_object_get(root, FORMAT_KEY) ? g_hash_table_add(texts, json_dumps(root, 0))
                                              : is_beside_a_trace(folder)) {
            g_ptr_array_add(roots, g_steal_pointer(&root));
            g_ptr_array_add(places, g_steal_pointer(&folder));
        }
    }
    for (guint i = 0; i < roots->len; i++) {
        const char *folder = places->pdata[i];
        g_autofree char *place = roots->len > 1 ? g_strconcat(folder, ": ", NULL) : g_strdup("");
        if (!feed(roots->pdata[i], place, builder))
            wh_builder_damage(builder, "damaged_notices",
                              "%s/" WH_KEPT_NOTICES_FILE " is damaged or unreadable, so it is not "
                              "known whether anything went wrong while recording.",
                              folder);
    }
}
