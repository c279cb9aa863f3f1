/* What `report` and `functions` print. */
#pragma once

#include "analysis/analysis.h"

#include <stdio.h>

struct wh_text_options {
    bool unfold; /* a row for every thread, lock and queue */
    bool colour;
    bool compare;   /* each timed function against the first */
    bool unwrapped; /* its reader fits the lines to a screen */
};

/* True for a terminal that shows colour, unless NO_COLOR is set. */
bool wh_wants_colour(FILE *stream);

bool wh_write_text(const struct wh_report *report, const struct wh_text_options *options,
                   FILE *stream, GError **error);
/* A report that has the positions of a dump. */
bool wh_write_dump(const struct wh_report *report, const struct wh_text_options *options,
                   FILE *stream, GError **error);
bool wh_write_json(const struct wh_report *report, FILE *stream, GError **error);

struct wh_prediction;
bool wh_write_prediction_text(const struct wh_prediction *prediction, bool colour, FILE *stream,
                              GError **error);
bool wh_write_prediction_json(const struct wh_prediction *prediction, FILE *stream, GError **error);

struct wh_listing;
bool wh_write_functions_text(const struct wh_listing *listing, bool colour, FILE *stream,
                             GError **error);
bool wh_write_functions_json(const struct wh_listing *listing, FILE *stream, GError **error);

struct wh_digest;
bool wh_write_requests_text(const struct wh_digest *digest, bool colour, FILE *stream,
                            GError **error);
bool wh_write_requests_json(const struct wh_digest *digest, FILE *stream, GError **error);
