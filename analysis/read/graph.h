/* One pass of babeltrace2 over one trace. */
#pragma once

#include "analysis/model/ledger/builder.h"

#include <babeltrace2/babeltrace.h>

struct wh_pass {
    uint64_t packets_read, packets; /* in all the traces, for the line of progress */
    uint64_t discarded_events;
    uint64_t broken_streams; /* which could be read only up to some point */
};

/*
 * Feeds the events in `folders` (char), which share a UUID, in order of time. Returns false, having
 * fed nothing, if babeltrace2 refuses them.
 */
bool wh_run_graph(const bt_component_class_source *ctf, GPtrArray *folders,
                  struct wh_builder *builder, struct wh_pass *pass);
