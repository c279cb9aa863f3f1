/* Sends events, with the definitions that they need. Only the recorder's thread does. */
#pragma once

#include "probes/provider.h"
#include "tracer/state/resource.h"

/* Counts full keyframes. What was defined in an earlier epoch must be defined again. */
extern uint32_t wh_epoch;

void wh_emit_start(const struct wh_provider *provider);
/* Returns how many sessions took it. */
unsigned wh_emit_keyframe(const struct wh_keyframe_event *keyframe);
void wh_emit(const struct wh_event *event);
/* Returns the keyframe's size in bytes. */
uint64_t wh_emit_keyframe_end(const struct wh_keyframe_end_event *end);

#define WH_EMIT(name, ...) \
    wh_emit(&(struct wh_event){.type = WH_EVENT_##name, .name = {__VA_ARGS__}})

/* These define the thing if need be, and return its id. */
uint32_t wh_define_function(uint32_t id);
uint32_t wh_define_stack(uint32_t stack);
uint32_t wh_define_resource(struct wh_live_resource *resource);
/* 0 for one that has been freed. */
uint32_t wh_define_resource_by_id(uint32_t id);
