#include "analysis/picture/matrix.h"

#include "analysis/model/crews.h"
#include "analysis/model/each.h"

enum {
    /* With more threads than this, crews are pools. Crews past this many are one pool. */
    MOST_UNFOLDED = 12,
    MOST_PARTIES = 1000,
};

static const char OTHERS[] = "(others)";

struct drafting {
    struct wh_matrix *matrix;
    const struct wh_crews *crews; /* or NULL */
    GPtrArray *heads;             /* the actors of the crews that have a place of their own */
    GHashTable *parties;          /* by actor, or by the name of the pool whose rest it is */
    GHashTable *cells;            /* a set */
};

static guint hash_cell(const void *pointer)
{
    const struct wh_matrix_cell *cell = pointer;
    return g_direct_hash(cell->holder) * 31 + g_direct_hash(cell->waiter) + cell->for_gil;
}

static gboolean same_cell(const void *first, const void *second)
{
    const struct wh_matrix_cell *a = first, *b = second;
    return a->holder == b->holder && a->waiter == b->waiter && a->for_gil == b->for_gil;
}

static const char *pool_of(struct drafting *draft, struct wh_actor *actor)
{
    if (!actor)
        return OTHERS;
    struct wh_actor *head = draft->crews ? wh_as_crew(draft->crews, actor) : actor;
    if (!g_ptr_array_find(draft->heads, head, NULL)) {
        if (draft->heads->len == MOST_UNFOLDED)
            return OTHERS;
        g_ptr_array_add(draft->heads, head);
    }
    return g_str_equal(head->name, actor->name) ? NULL : head->name;
}

static const struct wh_matrix_party *party_of(struct drafting *draft, struct wh_actor *actor,
                                              bool has_room)
{
    actor = wh_is_task(actor) ? &actor->role->actor : actor;
    struct wh_matrix_party party = {actor, .pool = pool_of(draft, actor)};
    has_room &=
        draft->matrix->parties->len < MOST_PARTIES || g_hash_table_contains(draft->parties, actor);
    if (party.pool && !has_room)
        party.actor = NULL;
    void *key = party.actor ? (void *)party.actor : (void *)party.pool;
    if (!g_hash_table_contains(draft->parties, key)) {
        g_hash_table_insert(draft->parties, key, g_memdup2(&party, sizeof party));
        g_ptr_array_add(draft->matrix->parties, g_hash_table_lookup(draft->parties, key));
    }
    return g_hash_table_lookup(draft->parties, key);
}

static int oldest_first(const void *first, const void *second)
{
    const struct wh_actor *a = (*(struct wh_matrix_party *const *)first)->actor;
    const struct wh_actor *b = (*(struct wh_matrix_party *const *)second)->actor;
    if (!a || !b)
        return !a - !b;
    return WH_COMPARE(a->thread->process->index, b->thread->process->index)
               ?: WH_COMPARE(a->id, b->id);
}

/* Blockages come longest first, so those who matter most get a place. */
static struct wh_matrix *matrix_of(const GPtrArray *blockages, const struct wh_crews *crews,
                                   guint most_cells)
{
    struct wh_matrix matrix = {g_ptr_array_new_with_free_func(g_free),
                               g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(GPtrArray) heads = g_ptr_array_new();
    g_autoptr(GHashTable) parties = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) cells = g_hash_table_new(hash_cell, same_cell);
    struct drafting draft = {&matrix, crews, heads, parties, cells};
    WH_EACH (const struct wh_blockage, blockage, blockages) {
        struct wh_matrix_cell key = {.for_gil = blockage->resource->category == WH_CATEGORY_GIL,
                                     .chiefly = blockage->resource};
        key.holder = party_of(&draft, blockage->holder, matrix.cells->len < most_cells);
        key.waiter = party_of(&draft, blockage->waiter, true);
        struct wh_matrix_cell *cell = g_hash_table_lookup(cells, &key);
        if (!cell) {
            g_hash_table_add(cells, cell = g_memdup2(&key, sizeof key));
            g_ptr_array_add(matrix.cells, cell);
        }
        cell->time_ns += blockage->time_ns;
    }
    g_ptr_array_sort(matrix.parties, oldest_first);
    for (guint i = 0; i < matrix.parties->len; i++)
        ((struct wh_matrix_party *)matrix.parties->pdata[i])->index = i;
    return g_memdup2(&matrix, sizeof matrix);
}

struct wh_matrix *wh_matrix_of(const struct wh_process *process, guint most_cells)
{
    g_autoptr(GPtrArray) blockages = g_ptr_array_new();
    WH_EACH (struct wh_blockage, blockage, process->blockages)
        if (!blockage->resource->whole)
            g_ptr_array_add(blockages, blockage);
    g_autoptr(wh_crews) crews =
        wh_crews_of(process, process->threads->len + process->roles->len <= MOST_UNFOLDED);
    return matrix_of(blockages, crews, most_cells);
}

struct wh_matrix *wh_matrix_between_processes(const struct wh_recording *recording,
                                              guint most_cells)
{
    g_autoptr(GPtrArray) blockages = g_ptr_array_new_with_free_func(g_free);
    WH_EACH (struct wh_resource, whole, recording->wholes) {
        WH_EACH (const struct wh_tally, blame, whole->blames) {
            struct wh_blockage blockage = {whole, blame->actor, blame->waiter,
                                           .time_ns = blame->time_ns};
            if (blame->time_ns)
                g_ptr_array_add(blockages, g_memdup2(&blockage, sizeof blockage));
        }
    }
    g_ptr_array_sort(blockages, wh_blockage_compare);
    return matrix_of(blockages, NULL, most_cells);
}

void wh_matrix_free(struct wh_matrix *matrix)
{
    WH_UNREF(g_ptr_array, matrix->parties, matrix->cells);
    g_free(matrix);
}
