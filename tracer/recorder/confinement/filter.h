/* Reads a seccomp filter that the kernel has accepted. */
#pragma once

#include <linux/filter.h>

enum wh_filter_verdict {
    WH_FILTER_ALLOWS,
    WH_FILTER_REFUSES, /* with an error */
    WH_FILTER_KILLS,   /* or traps, or asks another process */
};

/* The worst that it does to a system call, whatever the arguments. */
enum wh_filter_verdict wh_filter_judge(const struct sock_fprog *filter, int call);
