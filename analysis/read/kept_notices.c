#include "analysis/read/kept_notices.h"

#include "analysis/model/each.h"
#include "analysis/read/kept_files.h"

#include <fcntl.h>
#include <jansson.h>
#include <string.h>
#include <unistd.h>

/* Tells the file from another of that name. */
#define FORMAT_KEY "whoheld_notices"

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
    json_auto_t *root =
        json_pack("{si sI sI so}", FORMAT_KEY, 1, "began_ns", (json_int_t)kept->began_ns,
                  "ended_ns", (json_int_t)kept->ended_ns, "notices", notices);
    g_autofree char *path = g_build_filename(folder, WH_KEPT_NOTICES_FILE, NULL);
    return overwrite(path, root);
}

bool wh_kept_notices_add(const char *folder, struct wh_kept_notice notice)
{
    g_autofree char *path = g_build_filename(folder, WH_KEPT_NOTICES_FILE, NULL);
    json_auto_t *root = json_load_file(path, 0, NULL);
    return json_array_append_new(json_object_get(root, "notices"), describe(&notice)) == 0 &&
           overwrite(path, root);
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

static bool is_beside_a_trace(const char *folder)
{
    g_autofree char *streams = g_build_filename(folder, "ust", NULL);
    g_autofree char *archives = g_build_filename(folder, "archives", NULL);
    return g_file_test(streams, G_FILE_TEST_IS_DIR) || g_file_test(archives, G_FILE_TEST_IS_DIR);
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
        json_auto_t *root = json_load_file(path, 0, NULL);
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
