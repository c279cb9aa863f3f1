/* The PATTERN of an option: plain text, and also a regular expression if it is one. */
#pragma once

#include <glib.h>
#include <stdbool.h>

GRegex *wh_pattern_new(const char *text);
/* False for a NULL pattern. */
bool wh_pattern_matches(const GRegex *pattern, const char *raw);
