/* What `whoheld requests` shows. */
#pragma once

#include "analysis/requests/story.h"

struct wh_digest_options {
    int slowest;
    char *name; /* a pattern, or NULL */
};

struct wh_digest_name {
    const struct wh_request_name *name;
    /* A story of what a slow one spent on average, less what a median one did. */
    GArray *tail;
    uint64_t slow_ns; /* the mean duration of those */
};

/* Whether the slow ones are enough slower than the median to tell why. */
static inline bool wh_has_tail(const struct wh_digest_name *each)
{
    return each->tail->len && each->slow_ns >= each->name->median_ns / 4 * 5;
}

struct wh_digest_request {
    const struct wh_request *request;
    GArray *story;
};

struct wh_digest {
    const struct wh_recording *recording;
    GArray *names;                /* struct wh_digest_name, the most time first */
    GArray *slowest, *unfinished; /* struct wh_digest_request, longest first */
    guint all_unfinished;
};

struct wh_digest *wh_digest_new(const struct wh_recording *recording,
                                const struct wh_digest_options *options);
void wh_digest_free(struct wh_digest *digest);
typedef struct wh_digest wh_digest;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wh_digest, wh_digest_free)
