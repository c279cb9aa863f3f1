/* What a lock on a file covers, and what a thread remembers of such locks. */
#pragma once

#include "tracer/state/records.h"

/* Ranges with one file, kind and start are one instance. */
struct wh_file_range {
    uint64_t device, inode;
    uint64_t start, end; /* UINT64_MAX for the rest of the file */
    const void *library; /* the ELF file that asked for it */
    int descriptor;      /* -1 if the kernel was not asked */
    uint8_t kind;
    bool is_exclusive;
    bool is_of_description; /* it belongs to the open file, and not to the process */
};

struct wh_thread_files {
    uint32_t holds;
    uint64_t recent_inodes[4];
    /* The last try, if it failed and no sleep has followed. */
    struct wh_refusal {
        struct wh_file_range range;
        uint64_t at_ns, call;
        bool is_retrying; /* it tries again after a sleep, as far as is known */
    } refusal;
    uint64_t slept_until_ns; /* after a refusal */
    uint64_t retried_in_call;
};
