/* CLOCK_MONOTONIC at the price of a cycle-counter read, or of nothing with no session. */
#pragma once

#include "tracer/base/arch.h"
#include "tracer/base/common.h"

#include <time.h>

struct wh_clock_line {
    uint64_t cycles;
    uint64_t ns;
    uint64_t ns_per_cycle; /* times 2^28 */
};

struct wh_clock {
    bool recording;
    const struct wh_clock_line *line; /* NULL with no session, or no usable counter */
    uint64_t coarse_ns;               /* when the recorder last woke */
    uint64_t recording_since_ns;
};

extern struct wh_clock wh_clock;

/* libc's own, once wh_clock_bypass_fakes has run: the kernel's deadlines know no faked time. */
extern int (*wh_clock_gettime)(clockid_t clock, struct timespec *time);
void wh_clock_bypass_fakes(void);

/* Returns 0 if the clock cannot be read, as for a thread that is gone. */
uint64_t wh_clock_read(clockid_t clock);

struct wh_thread_clock {
    uint64_t cpu_ns;
    long sleeps, preemptions;
};

/* The calling thread's. All is 0 if it cannot be read. */
struct wh_thread_clock wh_thread_clock_read(void);

/* On CLOCK_MONOTONIC. */
struct timespec wh_deadline_after(uint64_t ns);

static inline bool wh_recording(void)
{
    return WH_LOAD(wh_clock.recording);
}

static inline uint64_t wh_coarse_now(void)
{
    return WH_LOAD(wh_clock.coarse_ns);
}

/*
 * A few of the recorder's ticks. The counter runs on through a suspend and jumps when a virtual
 * machine is moved, so a line says nothing of a count that is further off.
 */
static const uint64_t WH_LINE_CYCLES = 1 << 27;

static inline bool wh_clock_follow(uint64_t *ns)
{
    const struct wh_clock_line *line = WH_LOAD(wh_clock.line);
    if (!line)
        return false;
    uint64_t cycles = wh_cycles() - line->cycles;
    *ns = line->ns + (cycles * line->ns_per_cycle >> 28);
    return WH_LIKELY(cycles < WH_LINE_CYCLES);
}

static inline uint64_t wh_exact_now(void)
{
    uint64_t now;
    return WH_LIKELY(wh_clock_follow(&now)) ? now : wh_clock_read(CLOCK_MONOTONIC);
}

/* wh_now() for a function that makes no call, and so saves no registers. 0 if it would take one. */
static inline uint64_t wh_now_or_zero(void)
{
    uint64_t now;
    if (wh_clock_follow(&now))
        return now;
    return WH_UNLIKELY(wh_recording()) ? 0 : wh_coarse_now();
}

static inline uint64_t wh_now(void)
{
    uint64_t now;
    if (wh_clock_follow(&now))
        return now;
    return WH_UNLIKELY(wh_recording()) ? wh_clock_read(CLOCK_MONOTONIC) : wh_coarse_now();
}

/* The rest is the recorder's. */

/* Begins to measure the counter's rate. */
void wh_clock_start(void);
void wh_clock_allow_cycles(bool allowed);
/* Reading one is a system call, which the program may forbid. */
void wh_clock_allow_cpu_clocks(bool allowed);
/* Steers the counter's line towards CLOCK_MONOTONIC. Advances the coarse clock and returns it. */
uint64_t wh_clock_tick(void);
void wh_clock_set_recording(bool recording);
/* Ends the recording without a last look at any clock, which the program may have forbidden. */
void wh_clock_stop(void);
