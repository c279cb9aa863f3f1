/* A period of a trace that is still being written, copied out as a trace that is whole. */
#pragma once

#include "analysis/read/packets.h"

/*
 * Writes to `ctf` the packets under `folders` that ended within the period, with one folder for
 * each process however many chunks it has. `newest_ns` is set to when the latest of all events was
 * written, or 0. Fails with WH_ANALYSIS_DAMAGED if a process has no metadata yet.
 */
bool wh_excerpt_write(const char *const *folders, struct wh_period period, const char *ctf,
                      uint64_t *newest_ns, GError **error);
