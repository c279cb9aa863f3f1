/* What a ledger keeps of requests. */
#pragma once

#include "analysis/model/period.h"
#include "analysis/model/request.h"
#include "probes/durations.h"

struct wh_kept_request {
    struct wh_request_event event; /* without its lists */
    struct {
        uint32_t resource, state, waited_us;
    } waits[WH_MOST_REQUEST_WAITS];
};

struct wh_name_account {
    const char *name;
    enum wh_source source;
    struct wh_durations *durations; /* NULL until one is counted */
    GArray *examples;               /* struct wh_kept_request, in no order */
};

struct wh_kept_requests {
    GHashTable *names[WH_COUNT_OF(source)]; /* struct wh_name_account, by kept text */
    GArray *open;                           /* struct wh_service_event, as of... */
    uint64_t open_ns;
};

struct wh_kept_requests wh_kept_requests_new(void);
void wh_kept_requests_clear(struct wh_kept_requests *requests);

/*
 * The periods whose history is to be kept whole, in order and apart: those of the slowest requests,
 * and all from `recent_ns` or the start of one that is under way.
 */
GArray *wh_periods_of_slowest(const struct wh_kept_requests *requests, uint64_t recent_ns);
