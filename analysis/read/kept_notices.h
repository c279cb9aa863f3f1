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

/* Tells the builder of the notices that go with the traces in `folders`. */
void wh_kept_notices_read(const char *const *folders, struct wh_builder *builder);
