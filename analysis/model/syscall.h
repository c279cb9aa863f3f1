/* The system calls in which threads stayed outside any traced wait. Brief ones are not seen. */
#pragma once

#include "analysis/model/stack.h"
#include "analysis/model/thread.h"
#include "probes/traits.h"

#define WH_SLOW_NS UINT64_C(100000000)

/* What one is about; see docs/contributing/events.md. Equal ones of a process are one pointer.
 */
struct wh_syscall {
    enum wh_activity activity;
    enum wh_action action;
    enum wh_subject subject;
    bool untimed, asked;
    uint32_t subjects, peer;
    uint64_t number;
    const char *address;
    const char *words; /* "sleeping", "reading from 127.0.0.1:5432" */
    /* The same without what differs from one connection, pipe or child to the next. */
    const struct wh_syscall *general;
};

/* One subject of a call that was open at a moment. */
struct wh_open_syscall {
    struct wh_actor *actor;
    const struct wh_syscall *syscall;
    const struct wh_stack *stack;
    uint32_t index;       /* among the call's subjects, of which 0 is the most telling */
    uint64_t start_ns;    /* 0 if it began before the recording */
    uint64_t duration_ns; /* up to the moment, with any part before the recording */
};

/* One actor's calls of one sort at one stack, an open one included, within the recording. */
struct wh_syscall_tally {
    struct wh_actor *actor;
    const struct wh_syscall *syscall; /* a general one */
    const struct wh_stack *stack;
    uint64_t count, time_ns;
    uint64_t slow_count, slow_ns; /* of those that took WH_SLOW_NS */
    uint64_t first_ns;            /* when the first began */
    uint64_t longest_ns, longest_start_ns;
    bool is_open; /* it is the one call that had not ended */
};

/* A new string, for `words`. */
char *wh_syscall_in_words(const struct wh_syscall *syscall);
