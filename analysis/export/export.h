/* The formats of `whoheld export`, a file each. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/profile/selection.h"

#include <stdio.h>

struct wh_export {
    const struct wh_report *report;

    /* For profiles only. */
    struct wh_selection selection;
    const GPtrArray *chosen; /* struct wh_thread_stacks */
    bool merge_threads;
};

struct wh_format {
    const char *name;
    const char *summary;
    /* The caller opens, flushes and closes the stream, and notices a failed write. */
    bool (*write)(const struct wh_export *export, FILE *stream, GError **error);
    /* In place of `write`, for several files. It makes the folder if need be. */
    bool (*write_folder)(const struct wh_export *export, const char *folder, GError **error);
    bool needs_timeline;
    bool is_profile;      /* it takes the options that choose threads and states */
    bool can_count;       /* it can show counted calls, which have no stacks */
    bool names_resources; /* it tells a stack's waits apart by what they were for */
    bool is_binary;
};

/* Each file defines its wh_NAME_format. */
#define WH_EACH_FORMAT(X) X(html) X(perfetto) X(collapsed) X(speedscope) X(pstats) X(pprof)

#define WH_DECLARE_FORMAT(name) extern const struct wh_format wh_##name##_format;
WH_EACH_FORMAT(WH_DECLARE_FORMAT)
