#include "cli/recording/disk_cap.h"

#include "cli/recording/folder.h"

#include <string.h>

enum {
    CHUNKS = 4,
};

/* LTTng names a chunk BEGIN-END-NUMBER. Its times are local, and can go back. */
static guint64 chunk_number(const char *path)
{
    const char *dash = strrchr(path, '-');
    return dash ? g_ascii_strtoull(dash + 1, NULL, 10) : 0;
}

static int newest_first(gconstpointer a, gconstpointer b)
{
    guint64 first = chunk_number(*(char *const *)a);
    guint64 second = chunk_number(*(char *const *)b);
    return (first < second) - (first > second);
}

unsigned wh_disk_cap_trim(const char *ctf, uint64_t cap)
{
    g_autofree char *archives = g_build_filename(ctf, "archives", NULL);
    g_autoptr(GDir) folder = g_dir_open(archives, 0, NULL);
    g_autoptr(GPtrArray) chunks = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        g_ptr_array_add(chunks, g_build_filename(archives, name, NULL));
    g_ptr_array_sort(chunks, newest_first);

    unsigned deleted = 0;
    uint64_t size = 0;
    for (guint i = 0; i < chunks->len; i++) {
        size += wh_tree_size(chunks->pdata[i]);
        if (i > 0 && size > cap) {
            wh_tree_remove(chunks->pdata[i]);
            deleted++;
        }
    }
    return deleted;
}

bool wh_disk_cap_wants_rotation(const char *ctf, uint64_t cap)
{
    uint64_t size = 0;
    g_autoptr(GDir) folder = g_dir_open(ctf, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(ctf, name, NULL);
        size += strcmp(name, "archives") == 0 ? 0 : wh_tree_size(path);
    }
    return size >= cap / (CHUNKS + 2);
}

uint64_t wh_disk_cap_for_archives(uint64_t cap)
{
    /* Room for two chunks, since one grows on until it is next measured and closed. */
    return cap / (CHUNKS + 2) * CHUNKS;
}
