/* Why an analysis failed. Each message names the cause and the fix. */
#pragma once

#include <glib.h>

#define WH_ANALYSIS_ERROR (g_quark_from_static_string("whoheld-analysis"))

enum wh_analysis_error {
    WH_ANALYSIS_NO_FOLDER,
    WH_ANALYSIS_NOT_A_TRACE,
    WH_ANALYSIS_EMPTY, /* a trace in which no Python process was recorded */
    WH_ANALYSIS_NEWER_FORMAT,
    WH_ANALYSIS_DAMAGED,
    WH_ANALYSIS_SYSTEM,   /* babeltrace2's plugins are missing, or a write failed */
    WH_ANALYSIS_NO_MATCH, /* the trace lacks what was asked for */
};
