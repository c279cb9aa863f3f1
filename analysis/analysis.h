/* The analysis library: read, model, findings, output. */
#pragma once

#include "analysis/error.h"
#include "analysis/model/model.h"

#include <stdio.h>

struct wh_report {
    struct wh_recording *recording;
    GPtrArray *findings; /* struct wh_finding, worst first */
};

/* Merges every trace under `folders`, a NULL-terminated list. NULL `options` are all false. */
struct wh_report *wh_analyse(const char *const *folders, const struct wh_analysis_options *options,
                             GError **error);
void wh_report_free(struct wh_report *report);

typedef struct wh_report wh_report;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wh_report, wh_report_free)

struct wh_text_options {
    bool unfold; /* a row for every thread, lock and queue */
    bool colour;
    bool compare; /* each timed function against the first */
};

/* True for a terminal that shows colour, unless NO_COLOR is set. */
bool wh_wants_colour(FILE *stream);

bool wh_write_text(const struct wh_report *report, const struct wh_text_options *options,
                   FILE *stream, GError **error);
bool wh_write_json(const struct wh_report *report, FILE *stream, GError **error);
