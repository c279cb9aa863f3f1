/*
 * What only the recording command knew, such as that the disk filled up. It is a JSON file at the
 * top of what LTTng wrote, so it goes wherever the trace does.
 */
#pragma once

#include "analysis/model/ledger/builder.h"

#define WH_KEPT_NOTICES_FILE "notices.json"

struct wh_kept_notice {
    const char *kind;
    uint64_t count;
    bool partial;
    char *message;
};

struct wh_kept_notices {
    int64_t began_ns, ended_ns; /* since 1970; `ended_ns` is 0 while the recording is on */
    GArray *notices;            /* struct wh_kept_notice */
};

/* Overwrites the file in place, which works on a full disk. */
bool wh_kept_notices_write(const struct wh_kept_notices *kept, const char *folder);

/* Adds one to the file that is there. */
bool wh_kept_notices_add(const char *folder, struct wh_kept_notice notice);

/* The paths of the files of this name under `folders`, or above one that is a part of a trace. */
GPtrArray *wh_kept_files(const char *const *folders, const char *name);

/* Tells the builder of the notices there. */
void wh_kept_notices_read(const char *const *folders, struct wh_builder *builder);
