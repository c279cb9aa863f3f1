/* A part of a recording, as it was asked for. */
#pragma once

#include "analysis/model/words.h"

#define WH_TO_THE_END UINT64_MAX

struct wh_window {
    bool given;              /* else the whole recording is wanted */
    uint64_t from_ns, to_ns; /* from the recording's start */
    bool is_on_trace_clock;  /* those are times of the traces' own clock instead */
    bool is_block;           /* likewise, and a program gave them */
};

/* What a report calls the time that it covers. */
static inline const char *wh_window_noun(const struct wh_window *window)
{
    return window->given && !window->is_block ? "window" : "recording";
}

/* To the millisecond however large, and as --from takes it: "2400.125". */
struct wh_phrase wh_seconds(uint64_t ns);
/* "from 10 s to 20 s", or "from 10 s to the end". */
char *wh_window_in_words(uint64_t from_ns, uint64_t to_ns);
