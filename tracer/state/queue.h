/* The depth of each queue, and how long its items stay. */
#pragma once

#include "tracer/state/records.h"

bool wh_queues_start(void);

/* Stays are timed only where `fifo`: elsewhere it is not known which item left. */
void wh_queue_put(struct wh_instance *instance, bool fifo, uint64_t now);
void wh_queue_got(struct wh_instance *instance, uint64_t now);
/* Corrects the depth where items have left unseen. */
void wh_queue_is_empty(struct wh_instance *instance, uint64_t now);
/* For one whose length is read, and whose order is unknown. */
void wh_queue_set_depth(struct wh_instance *instance, uint64_t depth, uint64_t now);
/* One of an executor's workers has finished a task. */
void wh_queue_worker_free(struct wh_instance *instance, uint64_t now);
void wh_queue_free(struct wh_instance *instance);

uint64_t wh_queue_depth(struct wh_instance *instance);

/* How to find the container that holds a Condition's items. Guarded by the Condition's lock. */
struct wh_store {
    void *name;
    const void *address; /* only ever compared */
    uintptr_t puts;      /* counted only while requests are wanted */
};

/* NULL if it has none, and there is no room or wish to add one. */
struct wh_store *wh_queue_store(struct wh_instance *instance, bool add);

/* The rest is the recorder's. */

/* Adds every queue's figures since the last call to its resource's `queues`. */
void wh_queues_collect(uint64_t now);
