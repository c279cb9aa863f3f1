/* What a blocked thread's system call is about, from its arguments and the thread's descriptors. */
#pragma once

#include "tracer/recorder/kernel.h"
#include "tracer/state/syscall.h"

#include <sys/types.h>

enum wh_syscall_look {
    WH_LOOK_MISSED,  /* the thread is in no call */
    WH_LOOK_PARTIAL, /* the rest takes a thorough look */
    WH_LOOK_WHOLE,
};

/* Fills in what the kernel tells. A thorough look can take milliseconds. */
enum wh_syscall_look wh_look_at_syscall(pid_t tid, struct wh_live_syscall *call, bool thorough);
enum wh_syscall_look wh_look_at_made_call(pid_t tid, const struct wh_kernel_call *made,
                                          struct wh_live_syscall *call, bool thorough);
/* Marks the subjects whose descriptors have been closed since. Returns whether there were any. */
bool wh_look_for_closed(pid_t tid, struct wh_live_syscall *call);
/* A thorough look at one of the thread's descriptors. */
struct wh_live_subject wh_look_at_descriptor(pid_t tid, int descriptor);

/* What a poll watches, whether or not the thread is in it. It misses an epoll that is closed. */
enum wh_syscall_look wh_look_at_poll(pid_t tid, const int *descriptors, uint32_t count,
                                     bool is_epoll, struct wh_live_syscall *call, bool thorough);
/* Whether it is there for the process to wake itself: an eventfd, or a pipe or pair of its own. */
bool wh_is_doorbell(pid_t tid, const struct wh_live_subject *subject);
