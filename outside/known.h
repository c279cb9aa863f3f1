/* What is remembered of a process from one look to the next. */
#pragma once

#include "outside/look.h"

struct wh_known {
    GStringChunk *chunk;
    GHashTable *texts, *functions, *stacks; /* sets that only grow, up to a bound */
    guint actor_names;
    bool is_cut; /* in this look, something has passed a bound */
    /* By address in the process, and so checked before use. Each belongs to one file. */
    GHashTable *types, *codes, *names, *modules;
    const void *code_type;
};

/* That of the process that is being read. */
extern struct wh_known *wh_known;

struct wh_known *wh_known_new(void);
void wh_known_free(struct wh_known *known);

/* Each gives the one lasting copy, or NULL if there is no room for another. */
const char *wh_known_text(const char *text);
/* Of a thread or a task. Once there have been very many, a new one loses its numbers. */
const char *wh_known_actor_name(const char *name);
const struct wh_seen_function *wh_known_function(struct wh_seen_function function);
const struct wh_seen_stack *wh_known_stack(const struct wh_seen_stack *caller,
                                           const struct wh_seen_function *function, uint32_t line);
