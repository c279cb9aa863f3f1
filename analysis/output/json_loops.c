/* A row of `loops`. */
#include "analysis/model/each.h"
#include "analysis/output/json.h"

json_t *wh_json_loop(const struct wh_loop *loop)
{
    uint64_t long_count = 0, long_ns = 0;
    WH_EACH_IN (const struct wh_long_callbacks, callbacks, loop->long_callbacks) {
        long_count += callbacks->count;
        long_ns += callbacks->time_ns;
    }
    const struct wh_histogram *deafness = &loop->deafness;
    g_autofree char *summary = wh_loop_describe(loop);
    json_t *row = wh_json_row_of(loop->thread->process);
    WH_SET(row, "tid", wh_json_number(loop->thread->tid));
    WH_SET(row, "thread", wh_json_text(loop->thread->name));
    WH_SET(row, "site", wh_json_frame(wh_stack_user_frame(loop->stack)));
    WH_SET(row, "stack", wh_json_table_stack(loop->stack));
    WH_SET(row, "turns", wh_json_count(loop->thread->process, loop->turns));
    WH_SET(row, "listening_ns", wh_json_number(loop->listening_ns));
    WH_SET(row, "busy_ns", wh_json_number(loop->deaf_ns));
    WH_SET(row, "busy_share", json_real(wh_loop_busy_share(loop)));
    bool has_spread = deafness->count && !loop->thread->process->from_outside;
    WH_SET(row, "median_ns", wh_json_number_if(has_spread, deafness->median_ns));
    WH_SET(row, "p99_ns", wh_json_number_if(has_spread, deafness->p99_ns));
    WH_SET(row, "longest_ns",
           wh_json_number_if(deafness->count || deafness->longest_ns, deafness->longest_ns));
    WH_SET(row, "unfinished_ns", wh_json_number(loop->open_ns));
    WH_SET(row, "long_callbacks", wh_json_number(long_count));
    WH_SET(row, "long_callbacks_ns", wh_json_number(long_ns));
    WH_SET(row, "merely_busy", json_boolean(wh_loop_is_merely_busy(loop)));
    WH_SET(row, "summary", wh_json_text(summary));
    return row;
}
