#include "tracer/base/clock.h"

#include <dlfcn.h>
#include <sys/resource.h>

struct wh_clock wh_clock;

static struct wh_clock_line origin;
static bool cycles_usable;
static bool cpu_clocks_barred;

/* A thread preempted in wh_exact_now() may still read an old line, so many take turns. */
static struct wh_clock_line lines[256];
static unsigned next_line;
/* Kept up with no session too, or a suspend meanwhile would spoil the rate. */
static const struct wh_clock_line *steered;

int (*wh_clock_gettime)(clockid_t clock, struct timespec *time) = clock_gettime;

void wh_clock_bypass_fakes(void)
{
    /* A preloaded library's symbols have no version. */
    void *own = dlvsym(RTLD_NEXT, "clock_gettime", "GLIBC_2.17");
    if (own)
        wh_clock_gettime = own;
}

uint64_t wh_clock_read(clockid_t clock)
{
    WH_KEEP_ERRNO;
    struct timespec time;
    if ((clock != CLOCK_MONOTONIC && WH_LOAD(cpu_clocks_barred)) ||
        wh_clock_gettime(clock, &time) != 0)
        return 0;
    return (uint64_t)time.tv_sec * WH_SECOND + (uint64_t)time.tv_nsec;
}

struct wh_thread_clock wh_thread_clock_read(void)
{
    WH_KEEP_ERRNO;
    struct rusage usage;
    if (WH_LOAD(cpu_clocks_barred) || getrusage(RUSAGE_THREAD, &usage) != 0)
        return (struct wh_thread_clock){0};
    return (struct wh_thread_clock){wh_clock_read(CLOCK_THREAD_CPUTIME_ID), usage.ru_nvcsw,
                                    usage.ru_nivcsw};
}

struct timespec wh_deadline_after(uint64_t ns)
{
    ns += wh_clock_read(CLOCK_MONOTONIC);
    return (struct timespec){(time_t)(ns / WH_SECOND), (long)(ns % WH_SECOND)};
}

/* The tightest of a few tries, since any one may be preempted. */
static struct wh_clock_line read_both_clocks(void)
{
    struct wh_clock_line best = {0};
    uint64_t best_spread = UINT64_MAX;
    for (int attempt = 0; attempt < 4; attempt++) {
        uint64_t before = wh_cycles();
        uint64_t ns = wh_clock_read(CLOCK_MONOTONIC);
        uint64_t spread = wh_cycles() - before;
        if (spread < best_spread) {
            best_spread = spread;
            best = (struct wh_clock_line){.cycles = before + spread / 2, .ns = ns};
        }
    }
    return best;
}

void wh_clock_start(void)
{
    if (!origin.ns)
        origin = read_both_clocks();
}

void wh_clock_allow_cycles(bool allowed)
{
    cycles_usable = allowed;
}

void wh_clock_allow_cpu_clocks(bool allowed)
{
    WH_STORE(cpu_clocks_barred, !allowed);
}

/* Returns a line that goes on from the old one without a step, or NULL if the rate is unknown. */
static const struct wh_clock_line *steer(const struct wh_clock_line *old)
{
    struct wh_clock_line line = read_both_clocks();
    double behind = 0;
    if (old) {
        double passed = (double)(int64_t)(line.cycles - old->cycles);
        behind = (double)(line.ns - old->ns) - passed * (double)old->ns_per_cycle / 0x1p28;
    }
    /* If the machine was suspended or moved, the rate is measured afresh. */
    if (__builtin_fabs(behind) > WH_MILLISECOND || line.cycles <= origin.cycles)
        origin = line;
    if (line.ns - origin.ns < WH_MILLISECOND)
        return NULL;
    /* Threads have been reading the kernel's clock since the old line ran out. */
    if (old && line.cycles - old->cycles >= WH_LINE_CYCLES)
        behind = 0;

    double rate = (double)(line.ns - origin.ns) / (double)(line.cycles - origin.cycles);
    line.ns_per_cycle = (uint64_t)(rate * (1 + behind / WH_SECOND) * 0x1p28);
    line.ns -= (uint64_t)(int64_t)behind;
    struct wh_clock_line *slot = &lines[next_line++ % WH_LENGTH(lines)];
    *slot = line;
    return slot;
}

uint64_t wh_clock_tick(void)
{
    steered = cycles_usable ? steer(steered) : NULL;
    WH_STORE(wh_clock.line, wh_recording() ? steered : NULL);
    uint64_t now = wh_exact_now();
    WH_STORE(wh_clock.coarse_ns, now);
    return now;
}

void wh_clock_set_recording(bool recording)
{
    uint64_t now = wh_clock_tick();
    if (recording)
        WH_STORE(wh_clock.recording_since_ns, now);
    WH_STORE(wh_clock.line, recording ? steered : NULL);
    WH_STORE(wh_clock.recording, recording);
}

void wh_clock_stop(void)
{
    WH_STORE(wh_clock.line, NULL);
    WH_STORE(wh_clock.recording, false);
}
