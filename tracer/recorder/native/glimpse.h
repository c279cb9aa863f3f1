/*
 * The registers and stack of a thread that is running. The kernel copies them in a timer's
 * interrupt (perf_event_open), so the thread gets no signal and none of its calls is cut short.
 */
#pragma once

#include "tracer/recorder/native/unwind.h"

#include <sys/types.h>

/* A glimpse is taken once the thread has run for this long. */
#define WH_GLIMPSE_DELAY_NS (50 * WH_MICROSECOND)

/* For one thread. Starts zeroed. */
struct wh_glimpser {
    struct perf_event_mmap_page *ring; /* NULL if it is closed */
    int descriptor;
    bool is_charged; /* the kernel still owes a glimpse that was asked for */
};

/* At the start of a recorder, which may have other rights than the last. */
void wh_glimpses_start(void);
bool wh_glimpser_open(struct wh_glimpser *glimpser, pid_t tid);
void wh_glimpser_close(struct wh_glimpser *glimpser);

bool wh_glimpse_ask(struct wh_glimpser *glimpser);
void wh_glimpse_cancel(struct wh_glimpser *glimpser);
/* False if it has not come. The copy of the stack is good until the next call. */
bool wh_glimpse_take(struct wh_glimpser *glimpser, struct wh_machine *machine);
