/* The packets of an LTTng stream file, which can be checked without its metadata. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    WH_UUID_BYTES = 16
};

struct wh_stream_file {
    char *path;
    uint64_t bytes, packets;
    bool has_events;
    bool damaged;       /* cut short, or with bytes that are no packet */
    bool has_bad_index; /* which babeltrace2 would trust */

    /* Of its first packet. */
    uint8_t uuid[WH_UUID_BYTES];
    uint64_t stream; /* the same in all files that continue one stream */
    uint64_t number, begin_ns;
};

/* Returns NULL, with errno set, if the file cannot be read. */
struct wh_stream_file *wh_stream_file_scan(const char *path);
void wh_stream_file_free(void *file);

/* Copies the sound packets, and what there is of one that was cut. Sets errno on failure. */
bool wh_stream_file_salvage(const struct wh_stream_file *file, const char *copy_path);
