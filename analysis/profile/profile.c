#include "analysis/profile/profile.h"

#include "analysis/model/each.h"

/* As in pstats, a file, line and name make a function, whichever process ran it. */
static guint hash_row(const void *pointer)
{
    const struct wh_row *row = pointer;
    return g_str_hash(row->function->name) * 31 + row->line;
}

static gboolean same_row(const void *first, const void *second)
{
    const struct wh_row *a = first;
    const struct wh_row *b = second;
    return a->line == b->line &&
           (a->function == b->function || (g_str_equal(a->function->name, b->function->name) &&
                                           g_str_equal(a->function->file, b->function->file)));
}

struct edge {
    struct wh_caller caller; /* first, so that freeing it frees the edge */
    const struct wh_row *callee;
};

static guint hash_edge(const void *pointer)
{
    const struct edge *edge = pointer;
    return g_direct_hash(edge->callee) * 2654435761U + g_direct_hash(edge->caller.row);
}

static gboolean same_edge(const void *first, const void *second)
{
    const struct edge *a = first;
    const struct edge *b = second;
    return a->callee == b->callee && a->caller.row == b->caller.row;
}

struct wh_row *wh_profile_row(struct wh_profile *profile, const struct wh_function *function,
                              uint32_t line)
{
    struct wh_row key = {.function = function, .line = line};
    struct wh_row *row = g_hash_table_lookup(profile->known_rows, &key);
    if (!row) {
        row = g_memdup2(&key, sizeof key);
        row->callers = g_ptr_array_new_with_free_func(g_free);
        g_hash_table_add(profile->known_rows, row);
        g_ptr_array_add(profile->rows, row);
    }
    return row;
}

struct wh_caller *wh_profile_caller(struct wh_profile *profile, struct wh_row *row,
                                    const struct wh_row *caller)
{
    struct edge key = {.caller.row = caller, .callee = row};
    struct edge *edge = g_hash_table_lookup(profile->known_callers, &key);
    if (!edge) {
        edge = g_memdup2(&key, sizeof key);
        g_hash_table_add(profile->known_callers, edge);
        g_ptr_array_add(row->callers, edge);
    }
    return &edge->caller;
}

static void free_row(void *row)
{
    g_ptr_array_unref(((struct wh_row *)row)->callers);
    g_free(row);
}

static int longest_caller_first(const void *first, const void *second)
{
    const struct wh_caller *a = *(void *const *)first, *b = *(void *const *)second;
    return WH_COMPARE(b->cumulative_ns, a->cumulative_ns);
}

struct wh_profile *wh_profile_new(struct wh_thread_stacks *const *threads, size_t count,
                                  const struct wh_selection *selection)
{
    struct wh_profile *profile = g_new(struct wh_profile, 1);
    *profile = (struct wh_profile){
        .thread = count == 1 ? threads[0]->thread : NULL,
        .role = count == 1 ? threads[0]->role : NULL,
        .rows = g_ptr_array_new_with_free_func(free_row),
        .known_rows = g_hash_table_new(hash_row, same_row),
        .known_callers = g_hash_table_new(hash_edge, same_edge),
    };
    for (size_t i = 0; i < count; i++) {
        if (selection->counted)
            wh_profile_add_calls(profile, threads[i], selection->states == WH_EVERY_STATE);
        else
            wh_profile_add_samples(profile, threads[i], selection->by_line);
    }
    g_clear_pointer(&profile->known_rows, g_hash_table_unref);
    g_clear_pointer(&profile->known_callers, g_hash_table_unref);
    if (selection->counted)
        wh_profile_correct(profile);
    WH_EACH (struct wh_row, row, profile->rows) {
        g_ptr_array_sort(row->callers, longest_caller_first);
        profile->total_ns += row->self.ns;
    }
    return profile;
}

void wh_profile_free(struct wh_profile *profile)
{
    g_ptr_array_unref(profile->rows);
    g_free(profile);
}

char *wh_function_label(const struct wh_function *function, uint32_t line)
{
    if (wh_is_builtin(function))
        return g_strdup(function->name);
    g_autofree char *place = wh_frame_place(&(struct wh_stack){.function = function, .line = line});
    return g_strdup_printf("%s (%s)", function->qualname, place);
}
