/* A piece is the folder that LTTng makes for one process image in one chunk of a trace. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct wh_piece {
    char *path;
    const char *process; /* the end of `path`: NAME-PID-DATE-TIME, the same in every chunk */
    uint64_t chunk;      /* a later one has a higher number */
    bool closed;         /* LTTng has moved it to the archives, and writes no more to it */

    /* Set by wh_piece_measure. */
    uint64_t size;
    gint64 written; /* when, as from g_get_real_time */
};

/* From the name or path of its folder. */
uint64_t wh_chunk_number(const char *name);

/* Each gives struct wh_piece, newest first. */
GPtrArray *wh_pieces_list(const char *ctf);
GPtrArray *wh_pieces_list_open(const char *ctf);

/* Changes whenever a chunk is closed. */
gint64 wh_pieces_last_archived(const char *ctf);

void wh_piece_measure(struct wh_piece *piece);
bool wh_piece_has_events(const struct wh_piece *piece);

/* Also removes the folders that this leaves empty. */
void wh_piece_remove(const struct wh_piece *piece, const char *ctf);

/* Copies it to its place under `to`. Leaves nothing on failure, or if it is removed meanwhile. */
bool wh_piece_copy(const struct wh_piece *piece, const char *ctf, const char *to);

/*
 * LTTng makes a piece for every process that it knows, even one whose events the session's filter
 * keeps out. This removes those of processes that have no events at all.
 */
void wh_pieces_remove_strangers(const char *ctf, bool only_closed);
