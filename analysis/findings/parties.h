/* From tallies to parties: who matters, and the line to show for each. */
#pragma once

#include "analysis/findings/findings.h"

/* Time by thread. */
struct wh_times {
    GArray *entries; /* struct wh_party, without stacks */
    GHashTable *positions;
    uint64_t total_ns; /* with the time of unknown threads */
};

struct wh_times *wh_times_new(void);
void wh_times_free(struct wh_times *times);
typedef struct wh_times wh_times;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wh_times, wh_times_free)

void wh_times_add(struct wh_times *times, const struct wh_thread *thread, uint64_t time_ns);
uint64_t wh_times_get(const struct wh_times *times, const struct wh_thread *thread);
/* The largest time of any one thread. */
uint64_t wh_times_most(const struct wh_times *times);
/* Each thread's wait for a resource by one op. */
struct wh_times *wh_wait_times(const struct wh_resource *resource, enum wh_op op);

/* These list the threads that matter beside the worst. */
void wh_choose_culprits(struct wh_finding *finding, const struct wh_times *times);
void wh_choose_victims(struct wh_finding *finding, const struct wh_times *times);
/* Cuts the list to the most that a finding names. */
void wh_cut_parties(struct wh_parties *parties);
/* Sorts it first. */
void wh_rank_parties(struct wh_parties *parties);

static inline struct wh_party *wh_party_at(const struct wh_parties *parties, guint index)
{
    return &g_array_index(parties->list, struct wh_party, index);
}

/* Sets of WH_BIT(enumerator); an empty one matches all. */
#define WH_BIT(value) (1U << (value))
struct wh_match {
    unsigned ops, causes, states;
};

/* A new array of the matching tallies. */
GPtrArray *wh_select(const GPtrArray *tallies, struct wh_match match);

/* Gives each party that has no stack yet one at the line where its tallies weigh most. */
void wh_locate(struct wh_parties *parties, const GPtrArray *tallies);
/* The same for `acquired_stack`, which also stands in for a missing `stack`. */
void wh_locate_acquisitions(struct wh_parties *parties, const GPtrArray *tallies);

/* For hash tables whose keys are frames: two are equal if they are at one line. */
guint wh_line_hash(gconstpointer frame);
gboolean wh_line_equal(gconstpointer frame, gconstpointer other);
