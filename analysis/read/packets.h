/* The packets of an LTTng stream file, which can be checked without its metadata. */
#pragma once

#include "analysis/model/period.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    WH_UUID_BYTES = 16
};

/* The reader's periods are on a trace's clock, and include both their ends. */
#define WH_ALL_TIME ((struct wh_period){0, UINT64_MAX})

/* Packets in a row. */
struct wh_extent {
    uint64_t offset, bytes, packets;
};

struct wh_stream_file {
    char *path;
    uint64_t bytes;
    GArray *packets; /* where each sound one lies */
    bool has_events;
    struct wh_period events; /* of the packets that have any */
    bool damaged;            /* cut short, or with bytes that are no packet */
    bool has_bad_index;      /* which babeltrace2 would trust */

    /* Of its first packet. */
    uint8_t uuid[WH_UUID_BYTES];
    uint64_t stream; /* the same in all files that continue one stream */
    uint64_t number, begin_ns;
};

/*
 * Returns NULL, with errno set, if the file cannot be read. With `by_index`, an index that fits the
 * file is believed, and the packets are not looked at.
 */
struct wh_stream_file *wh_stream_file_scan(const char *path, bool by_index);
void wh_stream_file_free(void *file);

/* The packets that can have events of the period. */
struct wh_extent wh_stream_file_find(const struct wh_stream_file *file, struct wh_period period);

/* Copies the sound packets, and what there is of one that was cut. Sets errno on failure. */
bool wh_stream_file_copy(const struct wh_stream_file *file, struct wh_extent extent,
                         const char *copy_path);

/* Writes the whole packets that ended within the period. The file may be growing. */
bool wh_stream_file_append(const struct wh_stream_file *file, struct wh_period period, int to);
