#include "analysis/model/verdict.h"

#include "analysis/model/shortage.h"

enum {
    NEGLIGIBLE_NS = 10000000,
    FEW_PROCESSES = 3,
};

static enum wh_gil_state judge_gil(const struct wh_process *process, double held_share)
{
    uint64_t wait_ns = process->time_ns[WH_GIL_WAIT];
    double mean_waiters = wh_share(wait_ns, process->end_ns - process->start_ns);
    if (!process->gils)
        return WH_GIL_DISABLED;
    if (wait_ns < NEGLIGIBLE_NS || mean_waiters < 0.02)
        return WH_GIL_UNCONTENDED;
    if (mean_waiters < 0.2)
        return WH_GIL_LIGHTLY_CONTENDED;
    return held_share < 0.85 ? WH_GIL_CONTENDED : WH_GIL_SATURATED;
}

struct wh_verdict wh_verdict_of(const struct wh_process *process)
{
    uint64_t recorded_ns = process->end_ns - process->start_ns;
    double held_share =
        MIN(wh_share(process->time_ns[WH_GIL_HELD], recorded_ns * process->gils), 1);
    return (struct wh_verdict){
        .gil = judge_gil(process, held_share),
        .held_share = held_share,
        .lacked_cores = wh_lacked_cores(process),
        .collected_much = process->gc.time_ns > recorded_ns / 100,
    };
}

static bool is_quiet(const struct wh_process *process)
{
    return process->threads->len == 1 && process->time_ns[WH_LOCK_WAIT] < NEGLIGIBLE_NS;
}

static uint64_t weight_of(const struct wh_process *process)
{
    return process->cpu_ns + process->time_ns[WH_GIL_WAIT] + process->time_ns[WH_LOCK_WAIT];
}

static int most_telling_first(const void *a, const void *b)
{
    const struct wh_process *first = *(struct wh_process *const *)a;
    const struct wh_process *second = *(struct wh_process *const *)b;
    if (is_quiet(first) != is_quiet(second))
        return is_quiet(first) ? 1 : -1;
    return WH_COMPARE(weight_of(second), weight_of(first));
}

GHashTable *wh_most_telling_processes(const struct wh_recording *recording, guint most)
{
    g_autoptr(GPtrArray) ranked = g_ptr_array_new();
    g_ptr_array_extend(ranked, recording->processes, NULL, NULL);
    g_ptr_array_sort(ranked, most_telling_first);
    GHashTable *chosen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < MIN(ranked->len, most); i++) {
        if (i < FEW_PROCESSES || most == G_MAXUINT || !is_quiet(ranked->pdata[i]))
            g_hash_table_add(chosen, ranked->pdata[i]);
    }
    return chosen;
}
