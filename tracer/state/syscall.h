/* A system call in which a thread has stayed, outside any traced wait. Only the recorder's. */
#pragma once

#include "probes/traits.h"

enum {
    WH_MOST_SUBJECTS = 8,
    WH_ADDRESS_SIZE = 48,
};

/* docs/contributing/events.md explains the fields. */
struct wh_live_subject {
    uint64_t number;
    uint32_t peer;
    int descriptor;
    uint8_t subject, action;
    bool asked;
    char address[WH_ADDRESS_SIZE];
};

struct wh_live_syscall {
    uint64_t start_ns; /* since when the thread has not run; 0 if it runs or waits */
    uint64_t seen_ns;  /* the last sample that found it so */
    uint64_t due_ns;   /* when to look at it next */
    uint64_t state_since_ns;
    uint64_t cpu_ns; /* of a thread that has the GIL */
    uint32_t stack;
    uint32_t subject_count; /* may be more than are kept */
    uint32_t version;       /* counts changes to what is known */
    uint8_t activity;
    bool is_known, is_whole, untimed;
    struct wh_live_subject subjects[WH_MOST_SUBJECTS]; /* the most telling first */
    struct wh_live_subject listener;                   /* the last at which the thread accepted */
    uint64_t listener_sought_ns;
    uint32_t accepts; /* the thread's, when they were last read */
};
