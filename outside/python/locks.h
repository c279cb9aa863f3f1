/* Python's locks and semaphores, of threads, processes and tasks: what each says of itself. */
#pragma once

#include "outside/actor.h"
#include "outside/python/items.h"

/* The lock that the object is, or is built round, as it is now. Its address is 0 if there is none.
 */
struct wh_far_instance wh_far_lock_in(const PyObject *object);
/* Makes it one of the semaphores of a multiprocessing queue. */
void wh_far_in_process_queue(struct wh_far_instance *lock, const PyObject *queue);
/* Of queue.Queue or asyncio.Queue, which name their attributes differently. */
struct wh_far_instance wh_far_queue(enum wh_kind kind, const PyObject *queue);
/* Reads a queue's or an executor's depth again. */
void wh_far_measure(struct wh_far_instance *queue);
/* Reads its owner again. False if it is surely free. */
bool wh_far_is_taken(struct wh_far_instance *lock);

/*
 * Whether a thread that sleeps on this semaphore, or from 3.13 is parked at this address, waits for
 * the object. Only locks, simple queues and buffered files are waited for so.
 */
bool wh_far_sleeps_in(const PyObject *object, const char *address);
/* The instance of one of those. */
struct wh_far_instance wh_far_primitive(const PyObject *object, const char *address);
/* A mutex of the interpreter's own, from 3.13. In a free-threaded build, each object has one. */
struct wh_far_instance wh_far_mutex(const char *mutex);
/* What a SimpleQueue has in it. */
struct wh_far_items wh_far_simple_queue_items(const PyObject *queue, uint32_t *depth);
