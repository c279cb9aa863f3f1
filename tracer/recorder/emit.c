#include "tracer/recorder/emit.h"

#include "tracer/recorder/kernel.h"
#include "tracer/recorder/pack.h"
#include "tracer/recorder/process.h"
#include "tracer/state/stack.h"

#include <string.h>
#include <time.h>

enum {
    BURST_SIZE = 32 << 10,
    /* A keyframe of up to this size is not packed, so that any reader of CTF can show it. */
    SMALL_KEYFRAME_SIZE = 20 << 10,
};

uint32_t wh_epoch;

static const struct wh_provider *provider;
static struct wh_pack pack;
/* Of the keyframe under way. */
static uint64_t sent_bytes;
static uint64_t unpacked_bytes;
static bool last_was_large;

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

static void send(const struct wh_event *event)
{
    provider->emit(&wh_process.origin, wh_process.run, event);
    wh_process.origin.seq++;
    uint64_t bursts = sent_bytes / BURST_SIZE;
    sent_bytes += wh_event_size(event);
    /* A keyframe can be more than the ring holds, so its consumer gets a turn. */
    if (sent_bytes / BURST_SIZE != bursts)
        nanosleep(&(struct timespec){.tv_nsec = WH_MILLISECOND}, NULL);
}

static void send_pack(void)
{
    struct wh_event event = wh_pack_event(&pack);
    if (event.pack.words.length)
        send(&event);
    memset(&pack, 0, sizeof pack);
}

/* A verbatim argument goes just before its `argument`, with the same `seq`. */
static bool may_be_packed(const struct wh_event *event)
{
    return event->type != WH_EVENT_process && event->type != WH_EVENT_argument;
}

void wh_emit(const struct wh_event *event)
{
    unpacked_bytes += wh_event_size(event);
    if ((!last_was_large && unpacked_bytes <= SMALL_KEYFRAME_SIZE) || !may_be_packed(event)) {
        if (pack.size)
            send_pack();
        send(event);
        return;
    }
    if (!wh_pack_has_room(&pack))
        send_pack();
    if (!wh_pack_add(&pack, event)) {
        send_pack();
        send(event);
    }
}

uint64_t wh_emit_keyframe_end(const struct wh_keyframe_end_event *end)
{
    if (pack.size)
        send_pack();
    send(&(struct wh_event){.type = WH_EVENT_keyframe_end, .keyframe_end = *end});
    uint64_t bytes = sent_bytes;
    last_was_large = unpacked_bytes > SMALL_KEYFRAME_SIZE;
    sent_bytes = unpacked_bytes = 0;
    return bytes;
}

uint32_t wh_define_function(uint32_t id)
{
    struct wh_live_function *function = wh_function(id);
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
        bool is_cut = frame->caller && !wh_frame(frame->caller);
        uint32_t caller = is_cut ? WH_STACK_CUT : wh_define_stack(frame->caller);
        WH_EMIT(frame, stack, caller, wh_define_function(frame->function), frame->line);
    }
    return stack;
}

uint32_t wh_define_resource(struct wh_live_resource *resource)
{
    const char *name = WH_LOAD(resource->definition.name);
    uint64_t instances = WH_LOAD(resource->definition.instances);
    uint32_t holder_pid = WH_LOAD(resource->definition.holder_pid);
    if (resource->defined_in != wh_epoch || resource->emitted_name != name ||
        resource->emitted_instances != instances || resource->emitted_holder_pid != holder_pid) {
        if (resource->emitted_holder_pid != holder_pid)
            wh_kernel_process_name(holder_pid, resource->holder_name);
        resource->emitted_holder_pid = holder_pid;
        resource->defined_in = wh_epoch;
        resource->emitted_name = name;
        resource->emitted_instances = instances;
        wh_define_stack(resource->definition.site);
        wh_define_function(resource->definition.storage);
        struct wh_event event = {.type = WH_EVENT_resource, .resource = resource->definition};
        event.resource.holder_pid = holder_pid;
        event.resource.holder_name = resource->holder_name;
        wh_emit(&event);
    }
    return wh_resource_id(resource);
}

uint32_t wh_define_resource_by_id(uint32_t id)
{
    struct wh_live_resource *resource = wh_resource(id);
    return resource ? wh_define_resource(resource) : 0;
}
