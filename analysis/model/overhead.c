#include "analysis/model/overhead.h"

#include "analysis/model/each.h"

/* What the hooks add to one operation. docs/profiles.md says how these were measured. */
enum {
    NATIVE_LOCK_NS = 25,
    PYTHON_LOCK_NS = 65,
    QUEUE_OPERATION_NS = 50,
    GIL_TAKE_NS = 50,
    TIMED_CALL_NS = 150,
    WAIT_NS = 1000,
};

static uint64_t cost_of_use(const struct wh_resource *resource)
{
    if (resource->category == WH_CATEGORY_GIL)
        return 0; /* its takes are counted by thread */
    if (resource->category == WH_CATEGORY_QUEUE)
        return QUEUE_OPERATION_NS;
    bool is_native = resource->kind == WH_KIND_MUTEX || resource->kind == WH_KIND_RWLOCK;
    return is_native ? NATIVE_LOCK_NS : PYTHON_LOCK_NS;
}

static uint64_t hooks_ns(const struct wh_process *process)
{
    uint64_t time_ns = process->gil_takes * GIL_TAKE_NS;
    WH_EACH (struct wh_resource, resource, process->resources) {
        for (int op = 0; op < WH_OPS; op++) {
            const struct wh_usage *usage = &resource->total[op];
            time_ns += (usage->acquisitions + usage->reentries) * cost_of_use(resource) +
                       usage->contentions * WAIT_NS;
        }
    }
    return time_ns;
}

static uint64_t calls_ns(const struct wh_counting *counting)
{
    uint64_t time_ns = 0;
    WH_EACH (struct wh_calls, calls, counting->calls)
        time_ns += calls->self_cost_ns - MIN(calls->self_cost_ns, calls->self_off_core_ns) +
                   calls->outer_cost_ns;
    return time_ns;
}

struct wh_overhead wh_overhead_of(const struct wh_recording *recording)
{
    struct wh_overhead overhead = {0};
    uint64_t recorded_ns = 0;
    WH_EACH (struct wh_process, process, recording->processes) {
        overhead.background_ns += process->tracer_cpu_ns;
        overhead.hooks_ns += hooks_ns(process);
        overhead.calls_ns += calls_ns(&process->counting);
        recorded_ns += process->end_ns - process->start_ns;
    }
    WH_EACH (struct wh_timer, timer, recording->timers)
        overhead.calls_ns += timer->calls * TIMED_CALL_NS;
    overhead.time_ns = overhead.background_ns + overhead.hooks_ns + overhead.calls_ns;
    overhead.share = wh_share(overhead.time_ns, recorded_ns);
    return overhead;
}
