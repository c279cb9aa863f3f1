/* Work that waits in a queue: who handed it over, who does it, and whether it is only a batch. */
#pragma once

#include "analysis/findings/purpose.h"

struct wh_work {
    const struct wh_resource *queue;
    enum wh_op op;               /* of the samples of its workers, taken while items waited */
    struct wh_times *submitters; /* each with its items' share of the delay */
    uint64_t items, workers;
    uint64_t sampled_ns;   /* the part of the delay in which samples saw every worker busy */
    uint64_t backed_up_ns; /* at most this long, an item was queued and no worker was free */
};

/* NULL unless it is a queue of work in which some has waited. */
struct wh_work *wh_work_in(const struct wh_resource *queue);
void wh_work_free(struct wh_work *work);
typedef struct wh_work wh_work;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wh_work, wh_work_free)

/* The workers hand themselves most of it, as a crawler's do. */
bool wh_feeds_itself(const struct wh_work *work);
/* About that many items lay in the queue together. */
bool wh_came_at_once(const struct wh_work *work, uint64_t items);
/* Whoever handed it over wants all of it, so no item of theirs holds them up. */
bool wh_is_batch(const struct wh_work *work);
/* Its consumer lets items gather on purpose, and takes them together. */
bool wh_is_gathered(const struct wh_work *work);
/* It grew step by step for long enough, so that each item waited longer than the last. */
bool wh_is_growing(const struct wh_work *work);

/* Whether a ThreadPoolExecutor made the future. */
static inline bool wh_is_submitted(const struct wh_resource *future)
{
    return wh_library_frame(future->site, "/concurrent/futures/thread.py", "submit");
}
