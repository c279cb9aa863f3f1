/* What Python knows of this process and others: its name, and whom it last joined or signalled. */
#pragma once

#include "probes/events.h"
#include "tracer/base/common.h"

enum {
    WH_KEPT_PROCESS_CALLS = 64,
    WH_PROCESS_NAME_SIZE = 256,
};

struct wh_kin {
    char name[WH_PROCESS_NAME_SIZE];
    bool is_named; /* once, after which `name` stays */
    uint32_t call_count;
    struct wh_kept_process_call {
        uint32_t number; /* from 1; 0 while it is written */
        struct wh_process_call_event event;
    } calls[WH_KEPT_PROCESS_CALLS];
};

extern struct wh_kin wh_kin;

void wh_kin_note_call(const struct wh_process_call_event *call);
/* False if that call is no longer kept, or not yet whole. */
bool wh_kin_copy_call(uint32_t number, struct wh_process_call_event *copy);
