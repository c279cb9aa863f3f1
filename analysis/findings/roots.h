/* From an explanation to the few lines that it comes down to, and those in words. */
#pragma once

#include "analysis/findings/finding.h"

/* `parts` are struct wh_part. The waits in question are their link at `from`. */
struct wh_roots wh_roots_of(const GPtrArray *parts, uint32_t from);
/* For a finding that is one chain, whose last link stands for these actors, or else its own. */
struct wh_roots wh_roots_from(const struct wh_part *chain, const struct wh_parties *actors);

/* Adds its actors to the culprits. Their times are scaled so that `all_ns` becomes the cost. */
void wh_blame_root(struct wh_finding *finding, const struct wh_root *root, uint64_t all_ns);
/* The finding takes these roots, whose actors become its culprits with shares of its cost. */
void wh_blame_roots(struct wh_finding *finding, struct wh_roots roots);

static inline const struct wh_link *wh_root_link(const struct wh_root *root)
{
    return &root->chain->links[root->chain->length - 1];
}

static inline const char *wh_link_name(const struct wh_link *link)
{
    return link->actor ? link->actor->name : "The victims";
}

/* "running", "sleeping", "reading from 127.0.0.1:5432", "blocked" or "waiting in vain" */
const char *wh_root_doing(const struct wh_root *root);
/* A new string for what a link's actor did: "waited for fetched", or "was running" */
char *wh_describe_link(const struct wh_root *root, const struct wh_link *link);
/* A new string: "90% goes back to feeder, blocked at app.py:12; 10% is unexplained" */
char *wh_describe_roots(const struct wh_roots *roots);

enum wh_activity wh_root_activity(const struct wh_root *root);
