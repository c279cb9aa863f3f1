/* Answers a name that the recording does not have with the nearest that it has. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct wh_near_name {
    char *name;
    uint64_t distance;
};

/* Levenshtein's, but 1 if the name holds what is wanted. */
uint64_t wh_edit_distance(const char *wanted, const char *name);

/* Sets the error and returns false. Frees the matches, whose order settles ties. */
bool wh_refuse_name(GError **error, const char *what, const char *name, GArray *matches);
