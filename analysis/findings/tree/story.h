/* Waits over several processes, in words. */
#pragma once

#include "analysis/findings/tree/graph.h"

/* A new string: "waits for loader to end", "is blocked writing to a full pipe" */
char *wh_need_in_words(const struct wh_tree_node *node);
/* Each of `ring` waits for the next. The last waits for the first, or for its process. */
void wh_describe_ring(struct wh_finding *finding, const GPtrArray *ring, bool is_proven);
