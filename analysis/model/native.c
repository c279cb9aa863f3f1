#include "analysis/model/native.h"

#include "analysis/model/each.h"
#include "analysis/model/model.h"

#include <inttypes.h>
#include <math.h>

enum {
    FEWEST_LOOKS = 2
};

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
