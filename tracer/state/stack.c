#include "tracer/state/stack.h"

#include "tracer/base/image.h"
#include "tracer/state/notice.h"
#include "tracer/state/text.h"

enum {
    MOST_FRAMES = 131072,
};

static struct wh_table functions = WH_TABLE(struct wh_function, WH_MOST_FUNCTIONS);
static struct wh_table frames = WH_TABLE(struct wh_frame, MOST_FRAMES);
static const char *program_path;

bool wh_stacks_start(const char *program)
{
    program_path = program;
    return wh_table_create(&functions) && wh_table_create(&frames);
}

static uint32_t add_function(uint64_t key, struct wh_function_event definition)
{
    struct wh_function *function = definition.file ? wh_pool_take(&functions.pool) : NULL;
    if (!function) {
        wh_notice(WH_LIMIT_STACKS);
        return 0;
    }
    definition.function = wh_pool_number(&functions.pool, function);
    *function = (struct wh_function){.definition = definition};
    function = wh_table_add(&functions, key, function);
    return function->definition.function;
}

uint32_t wh_python_function(const char *name, const char *qualname, const char *file,
                            uint32_t first_line)
{
    if (!name || !qualname || !file)
        return 0;
    uint64_t key = wh_mix(wh_mix(1, (uintptr_t)name), (uintptr_t)qualname);
    key = wh_mix(wh_mix(key, (uintptr_t)file), first_line);
    const struct wh_function *function = wh_table_find(&functions, key);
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
    const struct wh_function *function = wh_table_find(&functions, key);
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

uint32_t wh_stack_push(uint32_t caller, uint32_t function, uint32_t line)
{
    if (!function)
        return 0;
    uint64_t key = wh_mix(wh_mix(1, (uint64_t)caller << 32 | function), line);
    struct wh_frame *frame = wh_table_find(&frames, key);
    if (!frame) {
        frame = wh_pool_take(&frames.pool);
        if (!frame) {
            wh_notice(WH_LIMIT_STACKS);
            return 0;
        }
        *frame = (struct wh_frame){.caller = caller, .function = function, .line = line};
        frame = wh_table_add(&frames, key, frame);
    }
    return wh_pool_number(&frames.pool, frame) + WH_STACK_CUT;
}

uint32_t wh_stack_push_native(uint32_t caller, const void *return_address)
{
    /* One byte back is inside the call, even if that is a function's last instruction. */
    uint32_t stack = wh_stack_push(caller, wh_native_function((const char *)return_address - 1), 0);
    return stack ? stack : caller;
}

struct wh_function *wh_function(uint32_t function)
{
    return wh_pool_record(&functions.pool, function);
}

struct wh_frame *wh_frame(uint32_t stack)
{
    return stack > WH_STACK_CUT ? wh_pool_record(&frames.pool, stack - WH_STACK_CUT) : NULL;
}
