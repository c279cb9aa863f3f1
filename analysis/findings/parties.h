/* From tallies to parties: who matters, and the line to show for each. */
#pragma once

#include "analysis/findings/times.h"

/* These list the actors that matter beside a typical one. */
void wh_choose_culprits(struct wh_finding *finding, const struct wh_times *times);
void wh_choose_victims(struct wh_finding *finding, const struct wh_times *times);
/* Chooses culprits where the times are only weights, and gives each its share of the cost. */
void wh_share_cost(struct wh_finding *finding, const struct wh_times *weights);
/* Cuts the list to the most that a finding names. */
void wh_cut_parties(struct wh_parties *parties);
/* Sorts it first. */
void wh_rank_parties(struct wh_parties *parties);

static inline struct wh_party *wh_party_at(const struct wh_parties *parties, guint index)
{
    return &g_array_index(parties->list, struct wh_party, index);
}

/* By the worst of them. */
static inline bool wh_are_tasks(const struct wh_parties *parties)
{
    return parties->list->len && wh_is_task(wh_party_at(parties, 0)->actor);
}

/* Sets of WH_BIT(enumerator); an empty one matches all. */
#define WH_BIT(value) (1U << (value))
struct wh_match {
    unsigned ops, causes, states;
};

/* A new array of the matching tallies. */
GPtrArray *wh_select(const GPtrArray *tallies, struct wh_match match);

/* A stack at the line where these tallies weigh most, or NULL. */
const struct wh_stack *wh_heaviest_stack(const GPtrArray *tallies);
/* Gives each party that has no stack yet one at the line where its tallies weigh most. */
void wh_locate(struct wh_parties *parties, const GPtrArray *tallies);
/* The same for `acquired_stack`, which also stands in for a missing `stack`. */
void wh_locate_acquisitions(struct wh_parties *parties, const GPtrArray *tallies);
