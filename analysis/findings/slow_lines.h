/* What the two rules for long_wait share: slow waits, added up by the line that made them. */
#pragma once

#include "analysis/findings/purpose.h"

#define WH_LEAST_SLOW_NS (500 * WH_MS)

/* The slow waits of one sort at one line. */
struct wh_slow_line {
    const struct wh_resource *resource;
    enum wh_op op;
    const struct wh_syscall *syscall;
    const struct wh_stack *stack;
    bool has_other_peers;
    enum wh_purpose purpose; /* the strongest */
    struct wh_times *victims;
    uint64_t count;
    struct wh_incident worst;
};

struct wh_slow_lines {
    GPtrArray *list; /* struct wh_slow_line */
    GHashTable *by_frame;
};

struct wh_slow_lines *wh_slow_lines_new(void);
void wh_slow_lines_free(struct wh_slow_lines *lines);
typedef struct wh_slow_lines wh_slow_lines;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wh_slow_lines, wh_slow_lines_free)

/* It is added if there is none. */
struct wh_slow_line *wh_slow_line_at(struct wh_slow_lines *lines, const struct wh_stack *stack);
void wh_note_worst(struct wh_slow_line *line, struct wh_incident incident);

bool wh_is_slow_enough(const struct wh_slow_line *line, const struct wh_process *process);
/* Adds a finding with its cost and victims. The culprits and the words are left to the rule. */
struct wh_finding *wh_finding_add_slow(struct wh_inquiry *inquiry, const struct wh_slow_line *line);
/* A new string: " at app.py:12, 30 times and for up to 250 ms" */
char *wh_describe_slow_waits(const struct wh_finding *finding, const struct wh_slow_line *line);
