/* Who blocked whom: the wait that each party caused each other, for locks and for the GIL. */
#pragma once

#include "analysis/model/model.h"

/* A thread, a role, or all the rest of a pool. */
struct wh_matrix_party {
    const struct wh_actor *actor; /* NULL for the rest */
    const char *pool;             /* the name under which it is folded, or NULL */
    guint index;                  /* in the matrix's `parties` */
};

struct wh_matrix_cell {
    const struct wh_matrix_party *holder, *waiter;
    bool for_gil;
    uint64_t time_ns;
    const struct wh_resource *chiefly;
};

struct wh_matrix {
    GPtrArray *parties; /* struct wh_matrix_party, oldest first */
    GPtrArray *cells;   /* struct wh_matrix_cell; none is 0 */
};

/* Past about `most_cells`, the milder holders of each pool are one party. */
struct wh_matrix *wh_matrix_of(const struct wh_process *process, guint most_cells);
/* For the locks that processes share, which their own matrices leave out. */
struct wh_matrix *wh_matrix_between_processes(const struct wh_recording *recording,
                                              guint most_cells);
void wh_matrix_free(struct wh_matrix *matrix);

typedef struct wh_matrix wh_matrix;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wh_matrix, wh_matrix_free)
