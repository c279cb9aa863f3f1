#include "outside/guards.h"

#include "outside/symbols.h"
#include "tracer/recorder/native/tables.h"

enum {
    RUNTIME_FRAMES = 2, /* syscall() and __cxa_guard_acquire() */
    LONGEST_FUNCTION = 1 << 20,
    DEEPEST_STACK = 1 << 18,
};

static struct wh_unwind_rule rule_at(const GArray *mappings, const char *return_address)
{
    struct wh_library library = {.unwind_index = wh_far_unwind_index(mappings, return_address)};
    library.key = wh_mix((uint64_t)g_get_monotonic_time(), (uintptr_t)library.unwind_index);
    return library.unwind_index ? wh_unwind_rule_at(&library, return_address - 1)
                                : (struct wh_unwind_rule){0};
}

/* The kernel gives no registers but these two, so a frame that needs another ends the search. */
static const char *guarded_function(const struct wh_far_actor *waiter, const GArray *mappings)
{
    const char *stack_pointer = waiter->stack_pointer;
    struct wh_unwind_rule rule = rule_at(mappings, waiter->program_counter);
    for (int i = 0; i < RUNTIME_FRAMES; i++) {
        if (!rule.function || rule.base_register != WH_REGISTER_SP ||
            rule.saved[WH_REGISTER_PC] >= 0)
            return NULL;
        stack_pointer += rule.base_offset;
        rule = rule_at(mappings, WH_FAR(char *, stack_pointer + rule.saved[WH_REGISTER_PC]));
    }
    return rule.function;
}

static bool is_inside(const struct wh_far_actor *thread, const char *function,
                      const GArray *mappings)
{
    const char *word;
    for (size_t depth = 0; thread->stack_pointer && depth < DEEPEST_STACK &&
                           wh_far_read(thread->stack_pointer + depth, &word, sizeof word);
         depth += sizeof word)
        if ((uintptr_t)word - (uintptr_t)function < LONGEST_FUNCTION &&
            rule_at(mappings, word).function == function)
            return true;
    return false;
}

const struct wh_far_actor *wh_find_initialiser(const struct wh_far_actor *waiter,
                                               const GPtrArray *threads, const GArray *mappings)
{
    const char *function = guarded_function(waiter, mappings);
    const struct wh_far_actor *found = NULL;
    WH_EACH_ACTOR_IN (thread, threads) {
        if (!function || thread->awaited.seen.address == waiter->awaited.seen.address ||
            !is_inside(thread, function, mappings))
            continue;
        if (found)
            return NULL;
        found = thread;
    }
    return found;
}
