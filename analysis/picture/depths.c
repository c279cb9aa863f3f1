#include "analysis/picture/depths.h"

#include "analysis/model/each.h"

GArray *wh_depth_steps(const struct wh_resource *queue, guint stride)
{
    GArray *steps = g_array_new(FALSE, FALSE, sizeof(struct wh_depth_step));
    struct wh_depth before = {.at_ns = queue->process->start_ns};
    guint joined = 0;
    WH_EACH_IN (struct wh_depth, point, queue->queue.depths) {
        /* An empty, idle queue is in no keyframe. One that is folded can be in a keyframe twice. */
        uint64_t start_ns = before.depth ? before.at_ns : MAX(before.at_ns, point->from_ns);
        if ((!steps->len || point->at_ns != before.at_ns) && joined++ % MAX(stride, 1) == 0)
            g_array_append_vals(steps, &(struct wh_depth_step){.start_ns = start_ns}, 1);
        struct wh_depth_step *step = &g_array_index(steps, struct wh_depth_step, steps->len - 1);
        step->end_ns = MAX(point->at_ns, step->start_ns);
        step->depth = point->depth;
        step->max_depth = MAX(step->max_depth, point->max_depth);
        step->full_ns += point->full_ns;
        before = *point;
    }
    return steps;
}
