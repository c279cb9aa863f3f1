#include "cli/recording/disk_cap.h"

#include "analysis/model/each.h"
#include "cli/disk.h"
#include "cli/recording/pieces.h"

#include <sys/stat.h>

enum {
    /* A chunk is closed at one part of the cap, and grows on until that is noticed and done. */
    PARTS = 6,
    PARTS_FOR_OPEN_CHUNK = 2,
    /* A report starts at a full keyframe, which comes once a second. */
    SHORTEST_TRACE_US = 3 * G_USEC_PER_SEC / 2,
};

static int newest_first(gconstpointer a, gconstpointer b)
{
    guint64 first = wh_chunk_number(*(char *const *)a);
    guint64 second = wh_chunk_number(*(char *const *)b);
    return (first < second) - (first > second);
}

static gint64 closing_time(const char *chunk)
{
    struct stat status;
    if (stat(chunk, &status) != 0)
        return 0;
    return status.st_ctim.tv_sec * G_USEC_PER_SEC + status.st_ctim.tv_nsec / 1000;
}

/* Such as the notices, which stay. */
static uint64_t size_of_files_at_top(const char *ctf)
{
    uint64_t size = 0;
    g_autoptr(GDir) folder = g_dir_open(ctf, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(ctf, name, NULL);
        size += g_file_test(path, G_FILE_TEST_IS_REGULAR) ? wh_tree_size(path) : 0;
    }
    return size;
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
    uint64_t size = size_of_files_at_top(ctf);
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
    g_autoptr(GPtrArray) pieces = wh_pieces_list_open(ctf);
    WH_EACH (struct wh_piece, piece, pieces)
        size += wh_tree_size(piece->path);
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
