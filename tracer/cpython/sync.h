/*
 * Queues, events, conditions, semaphores, barriers and futures are Python code round an inner
 * lock, and sleep on a throw-away one. These read their doings from the calls on those locks.
 */
#pragma once

#include "tracer/cpython/wrap.h"

/* A wait on the object that `lock` belongs to; `lock` may be NULL. */
struct wh_awaited wh_py_sync_wait(struct wh_instance *instance, uint32_t stack, uint32_t marks);

PyObject *wh_py_acquire_throwaway(struct wh_live_thread *self, const struct wh_py_call *call,
                                  uint32_t marks);
PyObject *wh_py_acquire_inner(struct wh_live_thread *self, const struct wh_py_call *call,
                              struct wh_instance *instance, uint32_t stack, uint32_t marks);
