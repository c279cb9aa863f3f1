/* glibc's mutex, on which its other locks with an owner are built. */
#pragma once

#include "tracer/hooks/native.h"

bool wh_mutex_crosses_processes(const void *mutex);
unsigned wh_mutex_depth(const void *mutex);
bool wh_mutex_lets_anyone_unlock(const void *mutex);
const pid_t *wh_mutex_owner_tid(const void *mutex);

#define WH_BUILT_ON_A_MUTEX                                                   \
    .crosses_processes = wh_mutex_crosses_processes, .depth = wh_mutex_depth, \
    .anyone_unlocks = wh_mutex_lets_anyone_unlock, .owner_tid = wh_mutex_owner_tid

extern const struct wh_native_primitive wh_mutex_primitive;
