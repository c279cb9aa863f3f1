/* Reports for the Python module, each in all its forms from one analysis. */
#pragma once

#include <glib.h>
#include <jansson.h>

/*
 * The request has the traces' `folders`; `blocks`, each [from, to] by CLOCK_MONOTONIC or [] for
 * all; the harness's `threads`, `loop_tid` and `cells`, which maps files to [name, text]; and the
 * flags `page`, `verbatim` and `only_with_findings`.
 *
 * The reply's `reports` has for each block {"error"}, null if it was not wanted, or {"json",
 * "text", "outline", "findings", "open_waits", "page"}. The outline is the text up to the end of
 * the findings. Returns NULL for a request that is not like this.
 */
json_t *wh_block_reports(json_t *request);

/* {"error"}. NULL stands for a request that was not understood. */
json_t *wh_json_failure(const GError *error);
