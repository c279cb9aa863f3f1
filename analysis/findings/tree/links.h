/* Who could end each kind of wait: the edges of the graph over processes. */
#pragma once

#include "analysis/findings/tree/nodes.h"

/* Gives the node its need, and whom that depends on. */
void wh_link_in_tree(struct wh_tree *tree, struct wh_tree_node *node);
/* Once all nodes have been linked. */
void wh_link_exit(struct wh_tree *tree, struct wh_tree_node *node);
