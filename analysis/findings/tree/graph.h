/* Who waited for whom at one instant over all processes, and which of them nobody could wake. */
#pragma once

#include "analysis/findings/tree/nodes.h"

/* Calls `visit` with the graph at each instant that is worth a look, the latest first. */
void wh_each_tree(struct wh_inquiry *inquiry, const struct wh_recording *recording,
                  void (*visit)(struct wh_inquiry *inquiry, struct wh_tree *tree));

/* Marks the nodes again. If `lenient`, a thread that runs counts only if it is a main one or uses
 * what processes share. */
void wh_mark_stuck(struct wh_tree *tree, bool lenient);

/* Whether that process is known to have what would end the node's wait. */
bool wh_can_rescue(const struct wh_member *member, const struct wh_tree_node *node);
/* A new array of that node and those that `next` leads to, each once. */
GPtrArray *wh_chain_from(const struct wh_tree_node *node);
/* Whether `to` is `from`, or is reached from it by `next`. */
bool wh_leads_to(const struct wh_tree_node *from, const struct wh_tree_node *to);
/* The hold of a queue's own lock under which the node reads or writes its pipe, or NULL. */
const struct wh_open *wh_queue_in_hand(const struct wh_tree_node *node);
/* Whether it waits on a multiprocessing Event, Condition or Barrier. */
bool wh_awaits_shared_signal(const struct wh_tree_node *node);
bool wh_is_at_end(const struct wh_member *member);
