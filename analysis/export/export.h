/* The formats of `whoheld export`, a file each. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/profile/selection.h"

struct wh_export {
    const struct wh_report *report;

    /* For profiles only. */
    struct wh_selection selection;
    const GPtrArray *chosen; /* struct wh_thread_stacks */
    bool merge_threads;
};

/* The caller opens, flushes and closes the stream, and notices a failed write. */
bool wh_export_html(const struct wh_export *export, FILE *stream, GError **error);
bool wh_export_perfetto(const struct wh_export *export, FILE *stream, GError **error);
bool wh_export_collapsed(const struct wh_export *export, FILE *stream, GError **error);
bool wh_export_speedscope(const struct wh_export *export, FILE *stream, GError **error);

/* Makes the folder if need be, and writes a file for each thread and one for all. */
bool wh_export_pstats(const struct wh_export *export, const char *folder, GError **error);
