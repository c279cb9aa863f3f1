#include "analysis/replay/writing.h"

static const double USUAL_WAKING_NS = 50e3, LONGEST_WAKING_NS = 200e3;

struct wh_cue *wh_cue(struct wh_writing *writing, const struct wh_course *course,
                      struct wh_step step)
{
    GArray *cues = writing->cues->pdata[course->index];
    step.at_ns = CLAMP(step.at_ns, course->thread->start_ns, course->thread->end_ns);
    g_array_append_vals(cues, &(struct wh_cue){step, .number = cues->len + 1}, 1);
    return WH_AT(cues, wh_cue, cues->len - 1);
}

/* Holds of locks can be merged, and these cannot. */
static uint64_t least_steps(const struct wh_process *process)
{
    uint64_t steps = process->laps->len + 2ULL * process->history.strands[WH_STRAND_WAITS]->len;
    WH_EACH (const struct wh_resource, resource, process->resources)
        if (wh_is_lender(resource) || wh_is_work_queue(resource))
            steps += 4 * MIN(resource->total[wh_borrow_op(resource)].acquisitions, UINT32_MAX);
    return steps;
}

/* The slower ones include a wait for the GIL or for a core, which the replay has by itself. */
static double waking_of(const struct wh_process *process, enum wh_strand strand)
{
    g_autoptr(GArray) times = WH_ARRAY_OF(uint64_t);
    WH_EACH_IN (const struct wh_example, wait, process->history.strands[strand])
        if (wait->awake_ns && wait->op != WH_OP_START)
            g_array_append_val(times, wait->awake_ns);
    g_array_sort(times, wh_time_compare);
    if (!times->len)
        return USUAL_WAKING_NS;
    uint64_t quick_ns = g_array_index(times, uint64_t, times->len / 3);
    return MIN((double)quick_ns, LONGEST_WAKING_NS);
}

/* A longer one bounds the number of switches. */
static double interval_of(const struct wh_process *process, uint64_t most_steps)
{
    uint64_t least_ns =
        MAX(process->time_ns[WH_GIL_HELD] / most_steps, 2 * (uint64_t)LONGEST_WAKING_NS);
    return (double)MAX(process->switch_interval_ns, least_ns);
}

struct wh_script *wh_script_of(const struct wh_courses *courses, uint64_t most_steps)
{
    if (least_steps(courses->process) > most_steps)
        return NULL;
    struct wh_script *script = g_new(struct wh_script, 1);
    *script = (struct wh_script){courses->process,
                                 WH_ARRAY_OF(struct wh_step),
                                 WH_ARRAY_OF(struct wh_scene),
                                 WH_ARRAY_OF(struct wh_gate),
                                 WH_ARRAY_OF(struct wh_channel),
                                 WH_ARRAY_OF(struct wh_script_part),
                                 .main_part = courses->main->index,
                                 .switch_interval_ns = interval_of(courses->process, most_steps),
                                 .waking_ns = waking_of(courses->process, WH_STRAND_WAITS),
                                 waking_of(courses->process, WH_STRAND_GIL_WAITS)};
    g_autoptr(GPtrArray) cues = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autoptr(GHashTable) held_at = g_hash_table_new(NULL, NULL);
    struct wh_writing writing = {courses, script, cues, .held_at = held_at, most_steps};
    for (int op = 0; op < WH_OPS; op++)
        writing.played[op] = g_hash_table_new(NULL, NULL);
    WH_EACH (const struct wh_course, course, courses->all) {
        g_ptr_array_add(cues, WH_ARRAY_OF(struct wh_cue));
        struct wh_script_part part = {course->thread, .channel = WH_NO_INDEX};
        g_array_append_val(script->parts, part);
    }
    wh_write_gates(&writing);
    wh_write_channels(&writing);
    wh_write_hand_offs(&writing);
    wh_write_work(&writing);
    for (int op = 0; op < WH_OPS; op++)
        g_hash_table_unref(writing.played[op]);
    return script;
}
