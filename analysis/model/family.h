/* A process among its relatives: what /proc told of them, and what it did to them. */
#pragma once

#include "analysis/model/stack.h"
#include "analysis/model/thread.h"

/* A process as a survey found it; docs/contributing/events.md explains the fields. */
struct wh_relative {
    struct wh_relative_event seen; /* it owns its lists; times count from the recording's start */
    /* One that is not traced acts as one thread of a process that has only a pid and a name. */
    struct wh_thread *stand_in;
};

/* One survey. */
struct wh_survey {
    uint64_t at_ns, listed_ns;
    bool is_cut;
    GArray *relatives; /* struct wh_relative: the process itself, and then its descendants */
};

/* A join, or a signal sent. */
struct wh_process_call {
    const struct wh_actor *actor;
    uint32_t target, signal; /* 0 for a join */
    uint64_t at_ns;
    const struct wh_stack *stack;
};

/* NULL if the survey is, or lacks it. */
const struct wh_relative *wh_relative_of(const struct wh_survey *survey, uint32_t pid);
bool wh_has_pipe_end(const struct wh_relative *relative, uint32_t pipe, bool to_read);
void wh_survey_free(struct wh_survey *survey);
