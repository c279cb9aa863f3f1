/* A wait on one of glibc's condition variables, by whatever name it goes. */
#pragma once

#include "tracer/hooks/native.h"
#include "tracer/hooks/sleep.h"

struct wh_condition_wait {
    struct wh_live_thread *self;
    struct wh_native mutex;
    struct wh_sleep sleep;
    bool was_held;
    int status;
    struct wh_live_loop *loop; /* if the wait stands for a poll */
};

struct wh_condition_wait wh_condition_wait_begin(const void *cond, struct wh_native mutex);
void wh_condition_wait_end(void *wait);

/* glibc's own kind of cleanup handler. That of pthread_cleanup_push() would outlive a longjmp. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*)
void _pthread_cleanup_push(struct _pthread_cleanup_buffer *buffer, void (*routine)(void *),
                           void *argument);
void _pthread_cleanup_pop(struct _pthread_cleanup_buffer *buffer, int execute);
// NOLINTEND(bugprone-reserved-identifier,cert-dcl*)

/* A wait that is cancelled or jumped out of does not return, but has the mutex again. */
#define WH_RETURN_CONDITION_WAIT(cond, mutex, call)                       \
    struct wh_condition_wait wait = wh_condition_wait_begin(cond, mutex); \
    struct _pthread_cleanup_buffer cleanup;                               \
    _pthread_cleanup_push(&cleanup, wh_condition_wait_end, &wait);        \
    wait.status = (call);                                                 \
    _pthread_cleanup_pop(&cleanup, true);                                 \
    return wait.status
