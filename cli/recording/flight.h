/*
 * A flight recorder's store: an ordinary trace in /dev/shm, rotated, of which each process keeps
 * its newest pieces. LTTng's own snapshot buffers would vanish with their process.
 */
#pragma once

#include "cli/recording/folder.h"
#include "cli/recording/scratch.h"

enum {
    WH_TOP_KEEPS_S = 60
};

struct wh_flight {
    struct wh_scratch store;
    uint64_t each;      /* what a process keeps */
    uint64_t most_each; /* or this, where `each` would not hold `shortest_us` */
    gint64 shortest_us;
    uint64_t most_in_all;
    uint64_t ended;       /* what the processes that have ended keep together */
    uint64_t closed_size; /* after the last trim */
};

/* `size` is for each process, of which its `buffers` take a part; 0 for the default. */
bool wh_flight_start(struct wh_flight *flight, const char *session, uint64_t size, uint64_t buffers,
                     GError **error);

/* The store of `whoheld top`, which keeps the last minute and which `snapshot` does not see. */
bool wh_flight_start_for_top(struct wh_flight *flight, GError **error);

/* Where that session's store is, if it is a flight recorder's. */
char *wh_flight_store_of(const char *session);

/* Fails once /dev/shm is full, since LTTng gives up a stream that it cannot write. */
bool wh_flight_can_go_on(GError **error);

bool wh_flight_wants_rotation(const struct wh_flight *flight);

/* Does it hold more than /dev/shm can now spare? */
bool wh_flight_is_too_large(const struct wh_flight *flight);

/* Returns how many processes lost their last piece. */
unsigned wh_flight_trim(struct wh_flight *flight);

/* Copies the store, or its newest pieces that fit. False if none did. */
bool wh_flight_write_out(const char *store, bool only_closed, const struct wh_folder *folder,
                         GError **error);

/* Writes out all that the session has recorded so far. On failure it discards the folder. */
bool wh_flight_snapshot(const char *session, const struct wh_folder *folder, GError **error);
