#include "tracer/state/stack.h"

#include "tracer/base/clock.h"
#include "tracer/base/image.h"
#include "tracer/base/memo.h"
#include "tracer/state/notice.h"
#include "tracer/state/text.h"

enum {
    RECENT_CALL_BITS = 7
};

static struct wh_aging functions = WH_AGING(struct wh_live_function, WH_MOST_FUNCTIONS);
static struct wh_aging frames = WH_AGING(struct wh_frame, WH_MOST_FRAMES);
static const char *program_path;

bool wh_stacks_start(const char *program)
{
    program_path = program;
    return wh_aging_create(&functions) && wh_aging_create(&frames);
}

static uint32_t add_function(uint64_t key, struct wh_function_event definition)
{
    struct wh_live_function *function = definition.file ? wh_aged_take(&functions) : NULL;
    if (function) {
        definition.function = function->aged.id;
        function->definition = definition;
        function->defined_in = 0;
        function = wh_aged_add(&functions, key, function);
    }
    if (!function)
        wh_notice(WH_LIMIT_STACKS);
    return function ? function->aged.id : 0;
}

uint32_t wh_python_function(const char *name, const char *qualname, const char *file,
                            uint32_t first_line)
{
    if (!name || !qualname || !file)
        return 0;
    uint64_t key = wh_mix(wh_mix(1, (uintptr_t)name), (uintptr_t)qualname);
    key = wh_mix(wh_mix(key, (uintptr_t)file), first_line);
    const struct wh_live_function *function = wh_aged_find(&functions, key);
    if (function)
        return function->definition.function;
    return add_function(key, (struct wh_function_event){
                                 .name = name,
                                 .qualname = qualname,
                                 .file = file,
                                 .first_line = first_line,
                             });
}

uint32_t wh_native_function(const void *address)
{
    WH_KEEP_ERRNO;
    struct wh_image image = wh_image_of(address);
    if (!image.map)
        return 0;
    uint64_t key = wh_mix(wh_mix(2, (uintptr_t)address), (uintptr_t)image.map->l_ld);
    const struct wh_live_function *function = wh_aged_find(&functions, key);
    if (function)
        return function->definition.function;
    char build_id[WH_BUILD_ID_SIZE];
    wh_image_build_id(&image, build_id);
    return add_function(key,
                        (struct wh_function_event){
                            .file = wh_text(*image.map->l_name ? image.map->l_name : program_path),
                            .address = (uintptr_t)address - image.map->l_addr,
                            .build_id = wh_text(build_id),
                        });
}

uint32_t wh_unwound_function(uint64_t key, struct wh_function_event definition)
{
    key = wh_mix(3, key);
    const struct wh_live_function *function = wh_aged_find(&functions, key);
    if (function)
        return function->definition.function;
    definition.file = wh_text(*definition.file ? definition.file : program_path);
    definition.build_id = wh_text(definition.build_id);
    return add_function(key, definition);
}

uint32_t wh_gap_function(void)
{
    return wh_python_function(WH_GAP_NAME, WH_GAP_NAME, "~", 0);
}

uint32_t wh_stack_push(uint32_t caller, uint32_t function, uint32_t line)
{
    if (!function)
        return 0;
    uint64_t key = wh_mix(wh_mix(1, (uint64_t)caller << 32 | function), line);
    struct wh_frame *frame = wh_aged_find(&frames, key);
    if (!frame && (frame = wh_aged_take(&frames))) {
        frame->caller = caller;
        frame->function = function;
        frame->line = line;
        frame->defined_in = frame->marks = 0;
        frame = wh_aged_add(&frames, key, frame);
    }
    if (!frame)
        wh_notice(WH_LIMIT_STACKS);
    return frame ? frame->aged.id + WH_STACK_CUT : 0;
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than a stack, which is cut
uint32_t wh_stack_graft(uint32_t caller, uint32_t stack)
{
    const struct wh_frame *frame = wh_frame(stack);
    return frame
               ? wh_stack_push(wh_stack_graft(caller, frame->caller), frame->function, frame->line)
               : caller;
}

uint32_t wh_stack_push_native(uint32_t caller, const void *return_address)
{
    /* Good for one tick only, since another library may come to lie at that address. */
    static struct wh_memo recent[1 << RECENT_CALL_BITS];
    uint64_t call = wh_mix(wh_mix(1, (uintptr_t)return_address), caller);
    struct wh_memo *memo = &recent[call >> (64 - RECENT_CALL_BITS)];
    uint64_t hash = wh_mix(call, wh_coarse_now() + wh_era_salt()), stack;
    if (WH_LIKELY(wh_memo_get(memo, hash, &stack)))
        return (uint32_t)stack;
    /* One byte back is inside the call, even if that is a function's last instruction. */
    stack =
        wh_stack_push(caller, wh_native_function((const char *)return_address - 1), 0) ?: caller;
    wh_memo_set(memo, hash, stack);
    return (uint32_t)stack;
}

struct wh_live_function *wh_function(uint32_t function)
{
    return wh_aged_by_id(&functions, WH_MOST_FUNCTIONS, function);
}

struct wh_frame *wh_frame(uint32_t stack)
{
    return wh_aged_by_id(&frames, WH_MOST_FRAMES, wh_since(WH_STACK_CUT, stack));
}

/* A caller that is wanted already has its own turn at this. */
static void keep_callers(const struct wh_frame *frame)
{
    for (struct wh_frame *caller = wh_frame(frame->caller);
         caller && !wh_aged_is_wanted(&caller->aged); caller = wh_frame(caller->caller))
        wh_aged_keep(caller);
}

uint32_t wh_stacks_sweep(void)
{
    WH_SLAB_EACH (struct wh_frame, frame, frames.map.slab)
        if (wh_aged_is_wanted(&frame->aged))
            keep_callers(frame);

    uint32_t freed = 0;
    WH_SLAB_EACH (struct wh_frame, frame, frames.map.slab) {
        freed += wh_aged_expire(&frames, frame);
        if (WH_LOAD(frame->aged.era))
            wh_aged_keep(wh_function(frame->function));
    }
    WH_SLAB_EACH (struct wh_live_function, function, functions.map.slab) {
        freed += wh_aged_expire(&functions, function);
        if (WH_LOAD(function->aged.era)) {
            wh_text_keep(function->definition.name);
            wh_text_keep(function->definition.qualname);
            wh_text_keep(function->definition.file);
            wh_text_keep(function->definition.build_id);
        }
    }
    return freed;
}
