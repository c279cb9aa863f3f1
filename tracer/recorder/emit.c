#include "tracer/recorder/emit.h"

#include "tracer/recorder/process.h"
#include "tracer/state/stack.h"

uint32_t wh_epoch;

static const struct wh_provider *provider;

void wh_emit_start(const struct wh_provider *loaded)
{
    provider = loaded;
}

unsigned wh_emit_keyframe(const struct wh_keyframe_event *keyframe)
{
    unsigned takers = provider->emit_keyframe(&wh_process.origin, wh_process.run, keyframe);
    if (takers) {
        wh_process.origin.seq++;
        wh_epoch += keyframe->full;
    }
    return takers;
}

void wh_emit(const struct wh_event *event)
{
    provider->emit(&wh_process.origin, wh_process.run, event);
    wh_process.origin.seq++;
}

uint32_t wh_define_function(uint32_t id)
{
    struct wh_function *function = id ? wh_function(id) : NULL;
    if (function && function->defined_in != wh_epoch) {
        function->defined_in = wh_epoch;
        wh_emit(&(struct wh_event){.type = WH_EVENT_function, .function = function->definition});
    }
    return id;
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than a stack, which is cut
uint32_t wh_define_stack(uint32_t stack)
{
    struct wh_frame *frame = wh_frame(stack);
    if (frame && frame->defined_in != wh_epoch) {
        frame->defined_in = wh_epoch;
        uint32_t caller = wh_define_stack(frame->caller);
        WH_EMIT(frame, stack, caller, wh_define_function(frame->function), frame->line);
    }
    return stack;
}

uint32_t wh_define_resource(struct wh_resource *resource)
{
    const char *name = WH_LOAD(resource->definition.name);
    uint64_t instances = WH_LOAD(resource->definition.instances);
    if (resource->defined_in != wh_epoch || resource->emitted_name != name ||
        resource->emitted_instances != instances) {
        resource->defined_in = wh_epoch;
        resource->emitted_name = name;
        resource->emitted_instances = instances;
        wh_define_stack(resource->definition.site);
        wh_define_function(resource->definition.storage);
        wh_emit(&(struct wh_event){.type = WH_EVENT_resource, .resource = resource->definition});
    }
    return wh_resource_id(resource);
}
