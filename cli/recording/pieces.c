#include "cli/recording/pieces.h"

#include "analysis/model/each.h"
#include "analysis/model/numbers.h"
#include "analysis/read/packets.h"
#include "cli/disk.h"
#include "cli/lttng/session.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define ARCHIVES "archives"

static void free_piece(void *piece)
{
    g_free(((struct wh_piece *)piece)->path);
    g_free(piece);
}

static void list_chunk(GPtrArray *pieces, const char *chunk, uint64_t number, bool closed)
{
    g_autofree char *parent = g_build_filename(chunk, "ust", "pid", NULL);
    g_autoptr(GDir) folder = g_dir_open(parent, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        struct wh_piece piece = {
            .path = g_build_filename(parent, name, NULL), .chunk = number, .closed = closed};
        piece.process = piece.path + strlen(parent) + 1;
        g_ptr_array_add(pieces, g_memdup2(&piece, sizeof piece));
    }
}

uint64_t wh_chunk_number(const char *name)
{
    /* The times before it are local, and can go back. */
    const char *dash = strrchr(name, '-');
    return dash ? g_ascii_strtoull(dash + 1, NULL, 10) : 0;
}

static void list_chunks(GPtrArray *pieces, const char *parent, bool closed)
{
    g_autoptr(GDir) folder = g_dir_open(parent, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *chunk = g_build_filename(parent, name, NULL);
        list_chunk(pieces, chunk, wh_chunk_number(name), closed);
    }
}

GPtrArray *wh_pieces_list_open(const char *ctf)
{
    GPtrArray *pieces = g_ptr_array_new_with_free_func(free_piece);
    /* The first chunk has no folder of its own. */
    list_chunk(pieces, ctf, 0, false);
    list_chunks(pieces, ctf, false);
    return pieces;
}

static int newest_first(const void *a, const void *b)
{
    const struct wh_piece *first = *(struct wh_piece *const *)a;
    const struct wh_piece *second = *(struct wh_piece *const *)b;
    return WH_COMPARE(first->closed, second->closed) ?: WH_COMPARE(second->chunk, first->chunk);
}

GPtrArray *wh_pieces_list(const char *ctf)
{
    /* In this order, a piece that is on the move is seen twice rather than never. */
    GPtrArray *pieces = wh_pieces_list_open(ctf);
    g_autofree char *archives = g_build_filename(ctf, ARCHIVES, NULL);
    list_chunks(pieces, archives, true);
    g_ptr_array_sort(pieces, newest_first);
    return pieces;
}

gint64 wh_pieces_last_archived(const char *ctf)
{
    g_autofree char *archives = g_build_filename(ctf, ARCHIVES, NULL);
    struct stat status;
    return stat(archives, &status) == 0 ? wh_modified_at(&status) : 0;
}

void wh_piece_measure(struct wh_piece *piece)
{
    piece->size = piece->written = 0;
    g_autoptr(FTS) tree = wh_tree_walk(piece->path, 0);
    for (const FTSENT *entry; tree && (entry = fts_read(tree));) {
        if (entry->fts_info != FTS_F)
            continue;
        piece->size += (uint64_t)entry->fts_statp->st_blocks * S_BLKSIZE;
        piece->written = MAX(piece->written, wh_modified_at(entry->fts_statp));
    }
}

bool wh_piece_has_events(const struct wh_piece *piece)
{
    bool found = false;
    g_autoptr(GDir) files = g_dir_open(piece->path, 0, NULL);
    for (const char *name; files && !found && (name = g_dir_read_name(files));) {
        if (!g_str_has_prefix(name, WH_CHANNEL))
            continue;
        g_autofree char *path = g_build_filename(piece->path, name, NULL);
        struct wh_stream_file *stream = wh_stream_file_scan(path, false);
        /* One that cannot be looked into must not pass for empty. */
        found = stream ? stream->has_events : errno != ENOENT;
        g_clear_pointer(&stream, wh_stream_file_free);
    }
    return found;
}

static char *metadata_of(const struct wh_piece *piece)
{
    return g_build_filename(piece->path, "metadata", NULL);
}

void wh_piece_remove(const struct wh_piece *piece, const char *ctf)
{
    /* First, which is how a copy that is under way can tell. */
    g_autofree char *metadata = metadata_of(piece);
    unlink(metadata);
    wh_tree_remove(piece->path);
    g_autofree char *parent = g_strdup(piece->path);
    /* LTTng may be about to move a chunk into the archives. */
    size_t kept = strlen(ctf) + (piece->closed ? sizeof ARCHIVES : 0);
    do
        *strrchr(parent, '/') = '\0';
    while (strlen(parent) > kept && rmdir(parent) == 0);
}

bool wh_piece_copy(const struct wh_piece *piece, const char *ctf, const char *to)
{
    const char *place = piece->path + strlen(ctf) + 1;
    /* A report passes over hidden folders. */
    g_autofree char *copy = g_build_filename(to, place + (*place == '.'), NULL);
    g_autofree char *metadata = metadata_of(piece);
    if (wh_tree_copy(piece->path, copy) && access(metadata, F_OK) == 0)
        return true;
    wh_piece_remove(&(struct wh_piece){.path = copy}, to);
    return false;
}

void wh_pieces_remove_strangers(const char *ctf, bool only_closed)
{
    g_autoptr(GPtrArray) pieces = wh_pieces_list(ctf);
    g_autoptr(GHashTable) recorded = g_hash_table_new(g_str_hash, g_str_equal);
    WH_EACH (struct wh_piece, piece, pieces) {
        if (!g_hash_table_contains(recorded, piece->process) && wh_piece_has_events(piece))
            g_hash_table_add(recorded, (void *)piece->process);
    }
    WH_EACH (struct wh_piece, piece, pieces) {
        if ((piece->closed || !only_closed) && !g_hash_table_contains(recorded, piece->process))
            wh_piece_remove(piece, ctf);
    }
}
