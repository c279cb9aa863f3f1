#include "outside/known.h"

#include "tracer/base/common.h"

enum {
    MOST_OF_EACH = 200 * 1000,
    MOST_EXACT_NAMES = 10 * 1000,
};

struct wh_known *wh_known;

static guint hash_function(const void *key)
{
    const struct wh_seen_function *function = key;
    return (guint)wh_mix(wh_mix(function->first_line, (uintptr_t)function->qualname),
                         (uintptr_t)function->file);
}

static gboolean is_same_function(const void *one, const void *other)
{
    const struct wh_seen_function *a = one, *b = other;
    return a->first_line == b->first_line && a->name == b->name && a->qualname == b->qualname &&
           a->file == b->file;
}

static guint hash_stack(const void *key)
{
    const struct wh_seen_stack *stack = key;
    return (guint)wh_mix(wh_mix(stack->line, (uintptr_t)stack->function), (uintptr_t)stack->caller);
}

static gboolean is_same_stack(const void *one, const void *other)
{
    const struct wh_seen_stack *a = one, *b = other;
    return a->line == b->line && a->function == b->function && a->caller == b->caller;
}

struct wh_known *wh_known_new(void)
{
    struct wh_known *known = g_new0(struct wh_known, 1);
    known->chunk = g_string_chunk_new(4096);
    known->texts = g_hash_table_new(g_str_hash, g_str_equal);
    known->functions = g_hash_table_new_full(hash_function, is_same_function, g_free, NULL);
    known->stacks = g_hash_table_new_full(hash_stack, is_same_stack, g_free, NULL);
    known->types = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    known->codes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    known->names = g_hash_table_new(NULL, NULL);
    known->modules = g_hash_table_new(NULL, NULL);
    return known;
}

void wh_known_free(struct wh_known *known)
{
    GHashTable *tables[] = {known->texts, known->functions, known->stacks, known->types,
                            known->codes, known->names,     known->modules};
    for (size_t i = 0; i < WH_LENGTH(tables); i++)
        g_hash_table_unref(tables[i]);
    g_string_chunk_free(known->chunk);
    g_free(known);
}

/* 0 if the set is full. */
static uint32_t next_id(GHashTable *set)
{
    bool is_full = g_hash_table_size(set) >= MOST_OF_EACH;
    wh_known->is_cut |= is_full;
    return is_full ? 0 : g_hash_table_size(set) + 1;
}

static const void *keep(GHashTable *set, void *copy)
{
    g_hash_table_add(set, copy);
    return copy;
}

const char *wh_known_text(const char *text)
{
    const char *found = g_hash_table_lookup(wh_known->texts, text);
    if (found || !next_id(wh_known->texts))
        return found;
    return keep(wh_known->texts, g_string_chunk_insert(wh_known->chunk, text));
}

const char *wh_known_actor_name(const char *name)
{
    const char *found = g_hash_table_lookup(wh_known->texts, name);
    if (found || !*name)
        return *name ? found : NULL;
    g_autoptr(GString) kept = g_string_new(NULL);
    for (; *name; name++) {
        if (wh_known->actor_names < MOST_EXACT_NAMES || !g_ascii_isdigit(*name))
            g_string_append_c(kept, *name);
        else if (!g_ascii_isdigit(name[1]))
            g_string_append_c(kept, 'N');
    }
    found = g_hash_table_lookup(wh_known->texts, kept->str);
    if (found || wh_known->actor_names == 2 * MOST_EXACT_NAMES)
        return found;
    wh_known->actor_names++;
    return wh_known_text(kept->str);
}

const struct wh_seen_function *wh_known_function(struct wh_seen_function function)
{
    const struct wh_seen_function *found = g_hash_table_lookup(wh_known->functions, &function);
    if (found || !(function.id = next_id(wh_known->functions)))
        return found;
    return keep(wh_known->functions, g_memdup2(&function, sizeof function));
}

const struct wh_seen_stack *wh_known_stack(const struct wh_seen_stack *caller,
                                           const struct wh_seen_function *function, uint32_t line)
{
    struct wh_seen_stack stack = {.line = line, .function = function, .caller = caller};
    const struct wh_seen_stack *found = g_hash_table_lookup(wh_known->stacks, &stack);
    if (found || !(stack.id = next_id(wh_known->stacks)))
        return found;
    return keep(wh_known->stacks, g_memdup2(&stack, sizeof stack));
}
