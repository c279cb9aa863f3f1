/* What the user is told once a recording has ended. */
#pragma once

#include "analysis/analysis.h"
#include "cli/recording/capture.h"

#include <stdio.h>

/* Prints the report, and says what is missing. False on failure. */
bool wh_capture_report(const struct wh_capture *capture, bool stopped_early, FILE *stream,
                       const char *if_empty);

/* The last line of output, if there is a trace. */
void wh_capture_say_where(const struct wh_capture *capture);

/* Analyses what is in the folder, and prints the report. */
struct wh_report *wh_print_report(const struct wh_folder *folder, bool stopped_early, FILE *stream,
                                  GError **error);

/* Did the analysis fail because nothing was recorded? */
bool wh_is_empty_trace(const GError *error);
