/* What the parts of the JSON report share. Each function returns a new reference. */
#pragma once

#include "analysis/analysis.h"

#include <jansson.h>

/* A string made valid UTF-8; null for NULL. */
json_t *wh_json_text(const char *raw);
json_t *wh_json_number(uint64_t value);
/* {file, line, function, ...}; null for NULL. */
json_t *wh_json_frame(const struct wh_stack *frame);
/* Frames, innermost first; empty for NULL. */
json_t *wh_json_stack(const struct wh_stack *stack);

json_t *wh_json_findings(const struct wh_report *report);
