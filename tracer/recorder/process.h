/* What is known of the process, and its settings. Read once, at start-up. */
#pragma once

#include "probes/events.h"

#include <stddef.h>

struct wh_live_process {
    struct wh_origin origin;
    uint64_t run;
    bool verbatim;
    bool wants_native;
    struct wh_process_event event;
};

extern struct wh_live_process wh_process;

/* Comes first, and makes no system call. */
void wh_process_read_run(void);
void wh_process_start(void);
void wh_process_forked(uint32_t thread, uint32_t stack);
/* The paths of the executable and of the tracer. */
const char *wh_process_program(void);
const char *wh_process_library(void);
