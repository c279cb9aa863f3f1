/* Who blocked whom in one process, over all resources. */
#pragma once

#include "analysis/model/model.h"

enum {
    WH_MATRIX_SIDE = 16
};

struct wh_matrix_cell {
    uint64_t time_ns;
    const struct wh_resource *chiefly; /* NULL while time_ns is 0 */
};

/* Threads are in crews if they do not fit. If crews do not either, the last party is "(others)". */
struct wh_matrix {
    guint size;
    bool in_crews;
    const char *names[WH_MATRIX_SIDE];
    struct wh_matrix_cell cells[WH_MATRIX_SIDE][WH_MATRIX_SIDE]; /* by holder, then waiter */
};

void wh_matrix_of(const struct wh_process *process, struct wh_matrix *matrix);
