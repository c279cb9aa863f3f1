/* One pass of babeltrace2 over one trace. */
#pragma once

#include "analysis/model/ledger/builder.h"
#include "analysis/read/packets.h"

#include <babeltrace2/babeltrace.h>

struct wh_pass {
    const bt_component_class_source *ctf;
    struct wh_builder *builder;
    struct wh_period period;        /* whose events are fed */
    struct wh_period window;        /* in which discarded events are counted */
    uint64_t packets_read, packets; /* in all the traces, for the line of progress */
    uint64_t discarded_events;
    uint64_t broken_streams; /* which could be read only up to some point */
};

/*
 * Feeds the events in `folders` (char), which share a UUID, in order of time. Returns false, having
 * fed nothing, if babeltrace2 refuses them.
 */
bool wh_run_graph(struct wh_pass *pass, GPtrArray *folders);
