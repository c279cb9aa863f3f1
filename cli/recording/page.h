/* The page that `run --html` writes. */
#pragma once

#include "analysis/analysis.h"

/* Checks, before anything is recorded and without touching it, that the file can be written. */
bool wh_page_check_path(const char *path, GError **error);

/* Says where the page is, or why there is none. */
void wh_page_save(const struct wh_report *report, const char *path);
