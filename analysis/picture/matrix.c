#include "analysis/picture/matrix.h"

#include "analysis/model/crews.h"
#include "analysis/model/each.h"

enum {
    OTHERS = WH_MATRIX_SIDE - 1
};

/* Blockages come longest first, so those who matter most get a place. */
static guint place_of(GPtrArray *parties, const struct wh_actor *actor)
{
    guint place = 0;
    if (!actor || g_ptr_array_find(parties, actor, &place))
        return actor ? place : OTHERS;
    if (parties->len == OTHERS)
        return OTHERS;
    g_ptr_array_add(parties, (void *)actor);
    return parties->len - 1;
}

static int oldest_first(const void *a, const void *b)
{
    return (int)(*(struct wh_actor *const *)a)->id - (int)(*(struct wh_actor *const *)b)->id;
}

void wh_matrix_of(const struct wh_process *process, struct wh_matrix *matrix)
{
    *matrix = (struct wh_matrix){.in_crews = process->threads->len > OTHERS};
    g_autoptr(wh_crews) crews = wh_crews_of(process, !matrix->in_crews);
    g_autoptr(GPtrArray) parties = g_ptr_array_new();
    bool has_others = false;
    WH_EACH (struct wh_blockage, blockage, crews->blockages) {
        has_others |= place_of(parties, blockage->holder) == OTHERS;
        has_others |= place_of(parties, blockage->waiter) == OTHERS;
    }
    g_ptr_array_sort(parties, oldest_first);
    WH_EACH (struct wh_actor, party, parties)
        matrix->names[matrix->size++] = party->name;
    if (has_others)
        matrix->names[matrix->size++] = "(others)";

    WH_EACH (struct wh_blockage, blockage, crews->blockages) {
        guint holder = MIN(place_of(parties, blockage->holder), matrix->size - 1);
        guint waiter = MIN(place_of(parties, blockage->waiter), matrix->size - 1);
        struct wh_matrix_cell *cell = &matrix->cells[holder][waiter];
        cell->time_ns += blockage->time_ns;
        cell->chiefly = cell->chiefly ?: blockage->resource;
    }
}
