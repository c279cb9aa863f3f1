#include "analysis/model/overhead.h"

#include "analysis/model/each.h"

/* What the hooks add to one operation. See docs/contributing/benchmark.md. */
enum {
    NATIVE_LOCK_NS = 25,
    PYTHON_LOCK_NS = 65,
    QUEUE_OPERATION_NS = 50,
    GIL_TAKE_NS = 25,
    TIMED_CALL_NS = 150,
    WAIT_NS = 1000,
    TASK_NS = 700,
};

/* Cold caches and hand-overs between cores multiply those costs, but not in a storm of calls. */
static const double COLD_FACTOR = 5;
static const double MOST_COLD_SHARE = 0.15;

static uint64_t cost_of_use(const struct wh_resource *resource)
{
    if (resource->category == WH_CATEGORY_GIL)
        return 0; /* its takes are counted by thread */
    if (resource->category == WH_CATEGORY_QUEUE)
        return QUEUE_OPERATION_NS;
    return wh_has(resource, WH_IS_NATIVE) ? NATIVE_LOCK_NS : PYTHON_LOCK_NS;
}

static uint64_t hooks_ns(const struct wh_process *process)
{
    if (process->from_outside)
        return 0;
    uint64_t time_ns = process->gil_takes * GIL_TAKE_NS;
    WH_EACH (const struct wh_role, role, process->roles)
        time_ns += role->tasks * TASK_NS;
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
    uint64_t recorded_ns = 0, unhindered_ns = 0;
    WH_EACH (struct wh_process, process, recording->processes) {
        overhead.background_ns += process->tracer_cpu_ns;
        overhead.hooks_ns += hooks_ns(process);
        overhead.calls_ns += calls_ns(&process->counting);
        uint64_t life_ns = process->end_ns - process->start_ns;
        recorded_ns += life_ns;
        /* A lack of cores stretches the tracer's work as much as the program's. */
        unhindered_ns +=
            MAX(wh_minus(life_ns, process->core_wait_ns), MIN(life_ns, process->cpu_ns));
    }
    WH_EACH (struct wh_timer, timer, recording->timers)
        overhead.calls_ns += timer->calls * TIMED_CALL_NS;
    overhead.time_ns = overhead.background_ns + overhead.hooks_ns + overhead.calls_ns;
    overhead.share = wh_share(overhead.time_ns, recorded_ns);

    double calls = wh_share(overhead.calls_ns, unhindered_ns);
    double rest = wh_share(overhead.background_ns + overhead.hooks_ns, unhindered_ns);
    overhead.least_share = MIN((wh_share(overhead.hooks_ns, unhindered_ns) + calls) / 2, 1);
    double cold_factor = recording->estimated && !overhead.hooks_ns ? 1 : COLD_FACTOR;
    overhead.most_share = MIN(MIN(cold_factor * rest, rest + MOST_COLD_SHARE) + 1.5 * calls, 1);
    return overhead;
}
