/* The steps by which a script is written. Each adds cues: steps at their recorded times. */
#pragma once

#include "analysis/replay/script.h"

/* Of a thread's own time. Two reports of one event differ by less. */
#define WH_SAME_NS UINT64_C(200000)

struct wh_cue {
    struct wh_step step;
    uint32_t number; /* orders those of one time */
    bool is_guessed; /* a hold whose time is not known */
};

struct wh_writing {
    const struct wh_courses *courses;
    struct wh_script *script;
    GPtrArray *cues;            /* for each course, an array of struct wh_cue */
    GHashTable *played[WH_OPS]; /* resources whose waits by that op come about in the replay */
    GHashTable *held_at;        /* from a stack to the resource that is held there */
    uint64_t most_steps;
};

struct wh_cue *wh_cue(struct wh_writing *writing, const struct wh_course *course,
                      struct wh_step step);

static inline struct wh_script_part *wh_part_of(const struct wh_writing *writing,
                                                const struct wh_course *course)
{
    return WH_AT(writing->script->parts, wh_script_part, course->index);
}

/* placing.c, whose arrays are new ones of uint64_t, in order */

/* Whether the wait ended with one of the acquisitions that the totals count. */
bool wh_ends_with_item(const struct wh_example *wait);
/* The ends of its known waits in these dealings that did. */
GArray *wh_known_times(const struct wh_course *course, const struct wh_dealings *dealings);
/* A time for each of its acquisitions: the known ones, and the rest evenly between them. */
GArray *wh_place(const struct wh_course *course, const struct wh_dealings *dealings, GArray *known);
int wh_time_compare(const void *a, const void *b);

/* Each is in the file of its name, and they run in this order. */
void wh_write_gates(struct wh_writing *writing);
void wh_write_channels(struct wh_writing *writing);
void wh_write_hand_offs(struct wh_writing *writing);
/* Turns the cues into steps, with the work between them. */
void wh_write_work(struct wh_writing *writing);
