/* Finds the traces under the folders that the user named. */
#pragma once

#include "analysis/model/ledger/builder.h"
#include "analysis/read/packets.h"

/* A folder of stream files and their metadata. */
struct wh_chunk {
    char *path;
    GPtrArray *files; /* struct wh_stream_file, each with a packet or more */
    uint64_t begin_ns;
    bool needs_copy; /* it holds something that babeltrace2 would refuse */
    char *stand_in;  /* the file to rewrite as the metadata of the copy, or NULL */
    bool uses_spare;
    bool refused; /* by babeltrace2, even so */
};

/* Has the chunk read with its recording's spare metadata. False if there is none to try. */
bool wh_chunk_use_spare(struct wh_chunk *chunk);

/* The chunks that share a UUID: rotation and snapshots make several. */
struct wh_trace {
    GPtrArray *chunks; /* struct wh_chunk */
};

/* Returns struct wh_trace for those that can hold whoheld's events. */
GPtrArray *wh_discover_traces(const char *const *folders, bool by_index, struct wh_builder *builder,
                              GError **error);
