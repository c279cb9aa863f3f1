/* Finds the files that whoheld keeps beside what LTTng wrote. */
#pragma once

#include <glib.h>

/* The paths of the files of this name under `folders`, or above one that is a part of a trace. */
GPtrArray *wh_kept_files(const char *const *folders, const char *name);

int wh_path_compare(const void *a, const void *b); /* for a GPtrArray */
