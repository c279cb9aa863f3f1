/* The data of the HTML page, which page/types.d.ts describes. */
#pragma once

#include "analysis/analysis.h"

#include <jansson.h>

json_t *wh_page_data(const struct wh_report *report);
