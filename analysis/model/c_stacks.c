#include "analysis/model/c_stacks.h"

#include "analysis/model/each.h"

static const struct wh_stack *python_frame(const struct wh_stack *frame)
{
    while (wh_is_c_frame(frame))
        frame = frame->caller;
    return frame;
}

static guint hash_python_frames(const void *pointer)
{
    const struct wh_tally *key = pointer;
    guint hash = g_direct_hash(key->actor);
    for (const struct wh_stack *at = python_frame(key->stack); at; at = python_frame(at->caller))
        hash = hash * 33 + wh_line_hash(at);
    return hash;
}

static gboolean same_python_frames(const void *first, const void *second)
{
    const struct wh_tally *one = first, *other = second;
    const struct wh_stack *a = python_frame(one->stack), *b = python_frame(other->stack);
    while (a && b && wh_line_equal(a, b)) {
        a = python_frame(a->caller);
        b = python_frame(b->caller);
    }
    return !a && !b && one->actor == other->actor;
}

static guint hash_frame(const void *frame)
{
    return wh_line_hash(frame) * 33 + g_direct_hash(((const struct wh_stack *)frame)->caller);
}

static gboolean same_frame(const void *first, const void *second)
{
    const struct wh_stack *a = first, *b = second;
    return a->caller == b->caller && wh_line_equal(a, b);
}

struct wh_c_stacks wh_c_stacks_new(void)
{
    return (struct wh_c_stacks){
        g_hash_table_new_full(hash_python_frames, same_python_frames, NULL,
                              (GDestroyNotify)g_ptr_array_unref),
        g_hash_table_new_full(NULL, NULL, NULL, g_free),
        g_hash_table_new_full(hash_frame, same_frame, g_free, NULL),
    };
}

void wh_c_stacks_clear(struct wh_c_stacks *native)
{
    WH_UNREF(g_hash_table, native->samples, native->functions, native->stacks);
}

const struct wh_stack *wh_c_stacks_frame(struct wh_c_stacks *native, struct wh_stack frame)
{
    struct wh_stack *known = g_hash_table_lookup(native->stacks, &frame);
    if (!known)
        g_hash_table_add(native->stacks, known = g_memdup2(&frame, sizeof frame));
    return known;
}

void wh_c_stacks_add(struct wh_c_stacks *native, struct wh_tally sample)
{
    GPtrArray *samples = g_hash_table_lookup(native->samples, &sample);
    for (guint i = 0; samples && i < samples->len; i++) {
        struct wh_tally *like = samples->pdata[i];
        if (like->stack == sample.stack && like->state == sample.state) {
            like->count += sample.count;
            like->time_ns += sample.time_ns;
            return;
        }
    }
    struct wh_tally *kept = g_memdup2(&sample, sizeof sample);
    if (!samples)
        g_hash_table_insert(native->samples, kept,
                            samples = g_ptr_array_new_with_free_func(g_free));
    g_ptr_array_add(samples, kept);
}
