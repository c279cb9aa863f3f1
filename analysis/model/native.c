#include "analysis/model/native.h"

#include "analysis/model/each.h"
#include "analysis/model/model.h"

#include <inttypes.h>

#include <math.h>

enum {
    FEWEST_LOOKS = 2
};

bool wh_is_c_frame(const struct wh_stack *frame)
{
    return frame && frame->function->provenance == WH_CODE_NATIVE;
}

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

struct wh_c_stacks wh_native_new(void)
{
    return (struct wh_c_stacks){
        g_hash_table_new_full(hash_python_frames, same_python_frames, NULL,
                              (GDestroyNotify)g_ptr_array_unref),
        g_hash_table_new_full(NULL, NULL, NULL, g_free),
        g_hash_table_new_full(hash_frame, same_frame, g_free, NULL),
    };
}

void wh_native_clear(struct wh_c_stacks *native)
{
    WH_UNREF(g_hash_table, native->samples, native->functions, native->stacks);
}

const struct wh_stack *wh_native_frame(struct wh_c_stacks *native, struct wh_stack frame)
{
    struct wh_stack *known = g_hash_table_lookup(native->stacks, &frame);
    if (!known)
        g_hash_table_add(native->stacks, known = g_memdup2(&frame, sizeof frame));
    return known;
}

void wh_native_add(struct wh_c_stacks *native, struct wh_tally sample)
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

const GPtrArray *wh_native_samples(const struct wh_actor *actor, const struct wh_stack *stack)
{
    return g_hash_table_lookup(actor->thread->process->native.samples,
                               &(struct wh_tally){.actor = (void *)actor, .stack = stack});
}

static bool passes_through(const struct wh_stack *stack, const struct wh_stack *frame)
{
    while (stack && stack != frame)
        stack = stack->caller;
    return stack != NULL;
}

/* Most of a few looks can meet by chance in a function that is rarely there. */
static bool is_most(const struct wh_tally *part, uint64_t all_ns, uint64_t looks)
{
    return part->time_ns > all_ns / 2 &&
           2 * (double)part->count >= (double)looks + sqrt((double)looks);
}

struct wh_native_place wh_native_place_of(const struct wh_actor *actor,
                                          const struct wh_stack *stack, unsigned states)
{
    const GPtrArray *all = wh_native_samples(actor, stack);
    g_autoptr(GPtrArray) samples = g_ptr_array_new();
    g_autoptr(GHashTable) times = g_hash_table_new_full(NULL, NULL, NULL, g_free); /* by frame */
    uint64_t all_ns = 0, looks = 0;
    for (guint i = 0; all && i < all->len; i++) {
        struct wh_tally *sample = all->pdata[i];
        if (!(states >> sample->state & 1))
            continue;
        g_ptr_array_add(samples, sample);
        all_ns += sample->time_ns;
        looks += sample->count;
        for (const struct wh_stack *at = sample->stack; wh_is_c_frame(at); at = at->caller) {
            struct wh_tally *part = g_hash_table_lookup(times, at);
            if (!part)
                g_hash_table_insert(times, (void *)at, part = g_new0(struct wh_tally, 1));
            part->time_ns += sample->time_ns;
            part->count += sample->count;
        }
    }

    /* The frames that have over half lie on one stack. */
    struct wh_native_place place = {0};
    WH_EACH (const struct wh_tally, sample, samples) {
        const struct wh_stack *at = sample->stack;
        while (wh_is_c_frame(at) && !is_most(g_hash_table_lookup(times, at), all_ns, looks))
            at = at->caller;
        if (looks >= FEWEST_LOOKS && wh_is_c_frame(at) && at->function->address &&
            !passes_through(place.stack, at))
            place.stack = at;
    }
    uint64_t running_ns = 0;
    WH_EACH (const struct wh_tally, sample, samples)
        if (sample->state == WH_GIL_HELD || sample->state == WH_NOGIL_CPU)
            running_ns += sample->time_ns;
    place.was_running = running_ns > all_ns / 2;
    return place;
}

static bool is_systems(const struct wh_function *function)
{
    g_autofree char *name = g_path_get_basename(function->library);
    return g_str_has_prefix(name, "libc.so") || g_str_has_prefix(name, "ld-linux") ||
           g_str_has_prefix(name, "linux-vdso");
}

bool wh_is_in_library(const struct wh_stack *stack)
{
    for (; wh_is_c_frame(stack); stack = stack->caller)
        if (stack->function->address && !stack->function->is_interpreter &&
            !is_systems(stack->function))
            return true;
    return false;
}

/* The innermost with a name, unless that is in a library that only passed the call on. */
static const struct wh_stack *telling_frame(const struct wh_stack *stack)
{
    const struct wh_stack *unnamed = NULL;
    for (const struct wh_stack *at = stack; wh_is_c_frame(at); at = at->caller) {
        const struct wh_function *function = at->function;
        bool is_systems_inside = is_systems(function) && wh_is_c_frame(at->caller) &&
                                 is_systems(at->caller->function) &&
                                 at->caller->function->has_symbol;
        if (function->has_symbol && !is_systems_inside)
            return unnamed && unnamed->function->library != function->library ? unnamed : at;
        if (!unnamed && function->address && !is_systems(function))
            unnamed = at;
    }
    return unnamed ?: stack;
}

static char *describe(const struct wh_stack *frame)
{
    g_autofree char *library = g_path_get_basename(frame->function->library);
    return frame->function->has_symbol ? g_strdup_printf("%s (%s)", frame->function->name, library)
                                       : g_strdup_printf("%s+%s", library, frame->function->name);
}

char *wh_native_describe(const struct wh_stack *stack)
{
    return describe(telling_frame(stack));
}

char *wh_native_describe_way(const struct wh_stack *stack)
{
    const struct wh_stack *last = telling_frame(stack), *first = NULL;
    g_autofree char *end = describe(last);
    GString *way = g_string_new(end);
    /* Of each library, the outermost frame that has a name. */
    for (const struct wh_stack *at = last; wh_is_c_frame(at); at = at->caller) {
        first = at->function->has_symbol && at != last ? at : first;
        if (first && (!wh_is_c_frame(at->caller) ||
                      at->caller->function->library != at->function->library)) {
            g_autofree char *step = describe(first);
            g_string_prepend(g_string_prepend(way, " > "), step);
            first = NULL;
        }
    }
    return g_string_free(way, false);
}

char *wh_symbol_key(const struct wh_function *function)
{
    g_autofree char *file =
        g_utf8_make_valid(*function->build_id ? function->build_id : function->library, -1);
    return g_strdup_printf("%s+0x%" PRIx64, file, function->address);
}
