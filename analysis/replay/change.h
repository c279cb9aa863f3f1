/* What is different in a replay. */
#pragma once

#include "analysis/replay/script.h"

struct wh_speed_up {
    const char *file; /* the end of its path */
    uint32_t line;
    double share; /* that is taken off the time there */
};

struct wh_resizing {
    const struct wh_resource *pool;
    uint32_t size;
};

struct wh_change_set {
    GPtrArray *unlocked;    /* struct wh_resource */
    GHashTable *lock_calls; /* the stacks that take those: their time goes too */
    GArray *speed_ups, *resizings;
    bool no_gil;
    GString *words; /* "without cache_lock and with pool at 8" */
};

struct wh_change_set *wh_change_new(void);
void wh_change_free(struct wh_change_set *change);
typedef struct wh_change_set wh_change_set;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wh_change_set, wh_change_free)

/* Each fails, with the near matches, if the recording has nothing of that name. */
bool wh_change_unlock(struct wh_change_set *change, const struct wh_recording *recording,
                      const char *name, GError **error);
bool wh_change_resize(struct wh_change_set *change, const struct wh_recording *recording,
                      const char *name, uint32_t size, GError **error);
bool wh_change_speed_up(struct wh_change_set *change, const struct wh_recording *recording,
                        struct wh_speed_up speed_up, GError **error);
void wh_change_drop_lock(struct wh_change_set *change, const struct wh_resource *lock);
void wh_change_drop_gil(struct wh_change_set *change);

/* Adds to its words. */
void wh_change_say(struct wh_change_set *change, const char *format, ...) G_GNUC_PRINTF(2, 3);

bool wh_is_unlocked(const struct wh_change_set *change, const struct wh_resource *resource);
/* 0 if it is unchanged. */
uint32_t wh_new_size(const struct wh_change_set *change, const struct wh_resource *pool);
/* The share that is taken off the time at that stack. */
double wh_cut_at(const struct wh_change_set *change, const struct wh_stack *stack);
