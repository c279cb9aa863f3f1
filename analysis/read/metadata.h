/* A trace's metadata: a first look at it, and a stand-in where babeltrace2 cannot use it. */
#pragma once

#include "analysis/read/packets.h"

/* In the top folder of a recording: what any process of it has as metadata, but for the UUID. */
#define WH_SPARE_METADATA_FILE "spare-metadata"

enum wh_metadata {
    WH_METADATA_OURS,    /* it declares whoheld's events */
    WH_METADATA_TOO_NEW, /* it does, in a CTF that the installed babeltrace2 cannot read */
    WH_METADATA_FOREIGN, /* it declares only others' */
    WH_METADATA_DAMAGED, /* or missing */
    WH_METADATA_UNREADABLE,
};

enum wh_metadata wh_metadata_check(const char *path);

/* The path of the spare metadata of the recording that a folder of streams is part of, or NULL. */
char *wh_metadata_find_spare(const char *folder);

/* From the trace's clock to 1970, in nanoseconds; 0 if the file does not say. */
int64_t wh_metadata_clock_offset(const char *path);

/* As the text of CTF 1.8, for streams with this UUID. It is empty if the file is damaged. */
char *wh_metadata_rewrite(const char *path, const uint8_t uuid[WH_UUID_BYTES]);
