#include "tracer/recorder/cores.h"

#include "tracer/base/clock.h"
#include "tracer/recorder/emit.h"
#include "tracer/recorder/kernel.h"
#include "tracer/recorder/process.h"
#include "tracer/recorder/quota.h"

#include <sched.h>
#include <unistd.h>

static const uint64_t SHORTEST_STOP_NS = 250 * WH_MILLISECOND;

/* Totals, of which an event gives the growth. */
struct load {
    uint32_t process;
    uint64_t at_ns, cpu_ns, busy_ns;
    cpu_set_t cpus;
};

static struct load last;
static struct wh_quota last_quota;
static uint64_t sampled_cpu_ns;
static uint64_t own_core_wait_ns; /* the recorder's, at the last reading */
static struct wh_stop_event stop;

/* How long the recorder has lacked a core since this was last called. */
static uint64_t new_core_wait(void)
{
    uint64_t before = own_core_wait_ns;
    wh_kernel_core_wait(gettid(), &own_core_wait_ns);
    return wh_since(before, own_core_wait_ns);
}

uint64_t wh_cores_deduct_stop(uint64_t now, uint64_t interval_ns)
{
    uint64_t before = sampled_cpu_ns;
    sampled_cpu_ns = wh_clock_read(CLOCK_PROCESS_CPUTIME_ID);
    uint64_t late = wh_since(WH_SECOND / wh_process.event.sample_hz, interval_ns);
    if (late < SHORTEST_STOP_NS || wh_since(before, sampled_cpu_ns) > late / 4 ||
        new_core_wait() > late / 2)
        return interval_ns;
    stop = (struct wh_stop_event){now - late, late};
    return interval_ns - late;
}

static void emit_load(void)
{
    struct wh_quota quota = wh_quota_read("/proc/self/cgroup", "/sys/fs/cgroup");
    uint64_t throttled_ns = wh_quota_advance(&last_quota, quota);
    struct load now = {.process = wh_process.origin.process,
                       .at_ns = wh_now(),
                       .cpu_ns = wh_clock_read(CLOCK_PROCESS_CPUTIME_ID)};
    sched_getaffinity((pid_t)wh_process.origin.pid, sizeof now.cpus, &now.cpus);
    now.busy_ns = wh_kernel_busy_ns(&now.cpus);
    new_core_wait();
    if (now.process == last.process) {
        /* The last reading's totals are of other CPUs, if the process has moved. */
        bool moved = !CPU_EQUAL(&now.cpus, &last.cpus) || !last.busy_ns;
        WH_EMIT(load, .time_ns = wh_since(last.at_ns, now.at_ns), .cpus = CPU_COUNT(&now.cpus),
                .cpu_ns = wh_since(last.cpu_ns, now.cpu_ns),
                .busy_ns = moved ? 0 : wh_since(last.busy_ns, now.busy_ns),
                .quota_millicores = quota.millicores, .throttled_ns = throttled_ns);
    }
    last = now;
}

void wh_emit_cores(bool with_load)
{
    if (stop.duration_ns && last.process == wh_process.origin.process)
        wh_emit(&(struct wh_event){.type = WH_EVENT_stop, .stop = stop});
    stop.duration_ns = 0;
    if (with_load)
        emit_load();
}
