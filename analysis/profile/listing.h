/* What `whoheld functions` shows: profiles, sorted, filtered and cut. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/profile/profile.h"

/* A sort key below WH_STATES is a state, and sorts by self time in it. */
enum wh_sort {
    WH_SORT_SELF = WH_STATES,
    WH_SORT_CUMULATIVE,
    WH_SORT_CORRECTED, /* self time, corrected where calls were counted */
    WH_SORT_CORRECTED_CUMULATIVE,
    WH_SORT_CALLS,
    WH_SORT_NAME,
};

struct wh_listing_options {
    int sort;
    char *filter; /* text or a regular expression; may be NULL */
    int limit;    /* rows in each profile; 0 for all */
    gboolean per_thread, with_callers;
};

struct wh_listing_page {
    struct wh_profile *profile;
    GPtrArray *rows; /* those of its rows that are shown, in order */
    guint cut;       /* how many more passed the filter */
};

struct wh_listing {
    const struct wh_recording *recording;
    const GPtrArray *chosen; /* struct wh_thread_stacks */
    struct wh_selection selection;
    struct wh_listing_options options;
    GArray *pages; /* struct wh_listing_page: one, or one for each thread */
    /* If calls were counted: the mean over processes, and whether all counted the whole run. */
    struct wh_counting counting;
};

struct wh_listing *wh_listing_new(const struct wh_recording *recording, const GPtrArray *chosen,
                                  const struct wh_selection *selection,
                                  const struct wh_listing_options *options);
void wh_listing_free(struct wh_listing *listing);

typedef struct wh_listing wh_listing;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wh_listing, wh_listing_free)
