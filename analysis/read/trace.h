/* Feeds a builder one trace, or a period of it. */
#pragma once

#include "analysis/read/discover.h"
#include "analysis/read/graph.h"

/* The latest start of a stream whose first packets are gone, or 0. */
uint64_t wh_trace_whole_from(const struct wh_trace *trace);

uint64_t wh_trace_count_packets(const struct wh_trace *trace, struct wh_period period);

void wh_trace_open(struct wh_pass *pass, const struct wh_trace *trace);
/* Feeds the events of the pass's period. It fails only if a copy that is needed cannot be made. */
bool wh_trace_feed(struct wh_pass *pass, const struct wh_trace *trace, GError **error);
/* Tells the builder of the damage that was met. */
void wh_trace_close(struct wh_pass *pass, const struct wh_trace *trace);
