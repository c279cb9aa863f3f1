#include "cli/recording/disk_cap.h"

#include "cli/disk.h"

#include <string.h>
#include <sys/stat.h>

enum {
    /* A chunk is closed at one part of the cap, and grows on until that is noticed and done. */
    PARTS = 6,
    PARTS_FOR_OPEN_CHUNK = 2,
    /* A report starts at a full keyframe, which comes once a second. */
    SHORTEST_TRACE_US = 3 * G_USEC_PER_SEC / 2,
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

static gint64 closing_time(const char *chunk)
{
    struct stat status;
    if (stat(chunk, &status) != 0)
        return 0;
    return status.st_ctim.tv_sec * G_USEC_PER_SEC + status.st_ctim.tv_nsec / 1000;
}

unsigned wh_disk_cap_trim(const char *ctf, uint64_t cap, gint64 newest_event)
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
        if (i > 0 && size > cap &&
            closing_time(chunks->pdata[i]) < newest_event - SHORTEST_TRACE_US) {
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
    return size >= cap / PARTS;
}

uint64_t wh_disk_cap_for_archives(uint64_t cap)
{
    return cap / PARTS * (PARTS - PARTS_FOR_OPEN_CHUNK);
}

uint64_t wh_disk_cap_most(uint64_t room)
{
    return room - MIN(room / 2, 256 * WH_MIB);
}
