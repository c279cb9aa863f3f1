#include "cli/recording/flight.h"

#include "analysis/model/each.h"
#include "analysis/model/numbers.h"
#include "analysis/read/kept_notices.h"
#include "cli/disk.h"
#include "cli/error.h"
#include "cli/lttng/buffers.h"
#include "cli/lttng/session.h"
#include "cli/recording/pieces.h"

#include <string.h>
#include <unistd.h>

#define DEFAULT_EACH (8 * WH_MIB)
#define DEFAULT_MOST_EACH (64 * WH_MIB)
#define DEFAULT_MOST_IN_ALL (1024 * WH_MIB)
#define DEFAULT_ENDED (64 * WH_MIB)

enum {
    DEFAULT_SHORTEST_US = 20 * G_USEC_PER_SEC,
    /* A report starts at a full keyframe, which comes once a second. */
    SHORTEST_US = 3 * G_USEC_PER_SEC / 2,
    /* The open chunk is closed at one part of any limit, and the closed ones keep to the rest. */
    PARTS = 4,
    /* With --max-size, those that have ended keep as much as this many that live. */
    ENDED_PROCESSES = 4,
};

static struct wh_flight default_flight(gint64 shortest_us)
{
    return (struct wh_flight){.each = DEFAULT_EACH,
                              .most_each = DEFAULT_MOST_EACH,
                              .shortest_us = shortest_us,
                              .most_in_all = DEFAULT_MOST_IN_ALL,
                              .ended = DEFAULT_ENDED};
}

char *wh_flight_store_of(const char *session)
{
    return g_strconcat(WH_SHM "/whoheld-flight", strchr(session, '-'), NULL);
}

bool wh_flight_start(struct wh_flight *flight, const char *session, uint64_t size, uint64_t buffers,
                     GError **error)
{
    uint64_t each = MAX(wh_minus(size, buffers), size / 2);
    *flight = size ? (struct wh_flight){.each = each,
                                        .most_each = UINT64_MAX,
                                        .shortest_us = SHORTEST_US,
                                        .most_in_all = UINT64_MAX,
                                        .ended = ENDED_PROCESSES * size}
                   : default_flight(DEFAULT_SHORTEST_US);
    return wh_scratch_make(&flight->store, wh_flight_store_of(session), 0700, error);
}

bool wh_flight_start_for_top(struct wh_flight *flight, GError **error)
{
    *flight = default_flight((WH_TOP_KEEPS_S + 2) * G_TIME_SPAN_SECOND);
    char *path = g_strdup_printf(WH_SHM "/whoheld-top-%d-%u", getpid(), g_random_int());
    return wh_scratch_make(&flight->store, path, 0700, error);
}

static uint64_t when_closed(uint64_t limit)
{
    return limit / PARTS * (PARTS - 1);
}

/* It leaves half of /dev/shm to the program, and to the buffers of new processes. */
static uint64_t limit_in_all(const struct wh_flight *flight)
{
    return MIN(flight->most_in_all, wh_free_space(WH_SHM) / 2 + flight->closed_size / 2);
}

bool wh_flight_is_too_large(const struct wh_flight *flight)
{
    return flight->closed_size > limit_in_all(flight);
}

bool wh_flight_can_go_on(GError **error)
{
    return !wh_is_full(WH_SHM) ||
           wh_fail(error, WH_CLI_NO_SPACE, "the flight recorder has no room left in " WH_SHM ".");
}

bool wh_flight_wants_rotation(const struct wh_flight *flight)
{
    uint64_t largest = 0;
    uint64_t all = 0;
    g_autoptr(GPtrArray) pieces = wh_pieces_list_open(flight->store.path);
    WH_EACH (struct wh_piece, piece, pieces) {
        wh_piece_measure(piece);
        largest = MAX(largest, piece->size);
        all += piece->size;
    }
    return largest >= flight->each / PARTS ||
           all >= MIN(flight->ended, limit_in_all(flight)) / PARTS;
}

struct history {
    bool lives;
    gint64 last_written;
    uint64_t size; /* of the closed pieces that are kept */
    bool is_full;
    bool is_stump; /* it has ended, and too little is left for a report */
};

/* A closed piece that is kept so far. */
struct holding {
    const struct wh_piece *piece; /* NULL once removed */
    struct history *history;
    gint64 surplus_us; /* by how much it is older than its process needs; else 0 */
};

/* What no process needs goes first, and then the oldest. */
static int most_dispensable_first(const void *a, const void *b)
{
    const struct holding *first = a;
    const struct holding *second = b;
    return WH_COMPARE(second->surplus_us, first->surplus_us)
               ?: WH_COMPARE(first->piece->written, second->piece->written)
                      ?: WH_COMPARE(first->piece->chunk, second->piece->chunk);
}

/* Removes what is beyond each process's own share, and gives the rest. */
static GArray *trim_each(const struct wh_flight *flight, GPtrArray *pieces, GHashTable *histories)
{
    GArray *holdings = g_array_new(false, false, sizeof(struct holding));
    WH_EACH (struct wh_piece, piece, pieces) {
        wh_piece_measure(piece);
        struct history *history = g_hash_table_lookup(histories, piece->process);
        if (!history)
            g_hash_table_insert(histories, (void *)piece->process,
                                history = g_new0(struct history, 1));
        history->lives |= !piece->closed;
        if (!piece->closed)
            continue;
        history->last_written = MAX(history->last_written, piece->written);
        gint64 surplus_us = MAX(history->last_written - piece->written - flight->shortest_us, 0);
        uint64_t limit = when_closed(surplus_us ? flight->each : flight->most_each);
        history->is_full |= history->size && history->size + piece->size > limit;
        if (history->is_full) {
            wh_piece_remove(piece, flight->store.path);
        } else {
            history->size += piece->size;
            g_array_append_vals(holdings, &(struct holding){piece, history, surplus_us}, 1);
        }
    }
    g_array_sort(holdings, most_dispensable_first);
    return holdings;
}

/* Returns the size of what it keeps. */
static uint64_t trim_together(const char *store, GArray *holdings, bool only_ended, uint64_t limit)
{
    uint64_t size = 0;
    WH_EACH_IN (struct holding, holding, holdings) {
        if (holding->piece && !(only_ended && holding->history->lives))
            size += holding->piece->size;
    }
    WH_EACH_IN (struct holding, holding, holdings) {
        struct history *history = holding->history;
        if ((size <= limit && !history->is_stump) || !holding->piece ||
            (only_ended && history->lives))
            continue;
        history->is_stump =
            !history->lives && history->last_written - holding->piece->written < SHORTEST_US;
        size -= holding->piece->size;
        history->size -= holding->piece->size;
        wh_piece_remove(g_steal_pointer(&holding->piece), store);
    }
    return size;
}

unsigned wh_flight_trim(struct wh_flight *flight)
{
    const char *store = flight->store.path;
    g_autoptr(GPtrArray) pieces = wh_pieces_list(store);
    g_autoptr(GHashTable) histories = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_autoptr(GArray) holdings = trim_each(flight, pieces, histories);

    uint64_t living = 0;
    WH_EACH_VALUE (struct history, history, histories)
        living += history->lives ? history->size : 0;
    /* All of a server's workers may die at once. */
    flight->ended = MAX(flight->ended, living / (PARTS - 1) * PARTS);
    trim_together(store, holdings, true, when_closed(flight->ended));
    flight->closed_size = trim_together(store, holdings, false, UINT64_MAX);
    flight->closed_size = trim_together(store, holdings, false, when_closed(limit_in_all(flight)));

    unsigned forgotten = 0;
    WH_EACH_VALUE (struct history, history, histories)
        forgotten += !history->lives && !history->size;
    return forgotten;
}

/* Such as the notices. */
static void copy_files_at_top(const char *store, const struct wh_folder *folder)
{
    g_autoptr(GDir) listing = g_dir_open(store, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *from = g_build_filename(store, name, NULL);
        g_autofree char *to = g_build_filename(folder->ctf, name, NULL);
        if (g_file_test(from, G_FILE_TEST_IS_REGULAR))
            wh_tree_copy(from, to);
    }
}

bool wh_flight_write_out(const char *store, bool only_closed, const struct wh_folder *folder,
                         GError **error)
{
    copy_files_at_top(store, folder);
    uint64_t room = wh_folder_room(folder);
    bool copied = false;
    bool fits = true;
    g_autoptr(GPtrArray) pieces = wh_pieces_list(store);
    WH_EACH (struct wh_piece, piece, pieces) {
        if (!fits || (only_closed && !piece->closed))
            continue;
        wh_piece_measure(piece);
        if (piece->size <= room && wh_piece_copy(piece, store, folder->ctf)) {
            room -= piece->size;
            copied = true;
        } else {
            /* Unless the capture has just trimmed it away. */
            g_autofree char *metadata = g_build_filename(piece->path, "metadata", NULL);
            fits = access(metadata, F_OK) != 0;
        }
    }
    wh_pieces_remove_strangers(folder->ctf, false);
    if (fits)
        return true;
    wh_kept_notices_add(
        folder->ctf,
        (struct wh_kept_notice){"disk_full", 1, true,
                                "The disk had room for only the newest part of what the flight "
                                "recorder held, so whole processes may be missing."});
    return copied || wh_fail(error, WH_CLI_NO_SPACE,
                             "the disk of %s is full. Choose another with -o.", folder->path);
}

bool wh_flight_snapshot(const char *session, const struct wh_folder *folder, GError **error)
{
    /* Only a closed chunk is whole. */
    g_autofree char *store = wh_flight_store_of(session);
    g_autoptr(GPtrArray) processes = wh_pieces_list_open(store);
    if (wh_session_rotate_and_wait(session, processes->len, error) &&
        wh_flight_write_out(store, true, folder, error))
        return true;
    wh_folder_discard(folder);
    return false;
}
