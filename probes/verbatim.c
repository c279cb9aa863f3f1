#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "probes/verbatim_tracepoints.h"

#include "probes/verbatim.h"

bool wh_verbatim_is_wanted(void)
{
    return lttng_ust_tracepoint_enabled(whoheld_verbatim, argument) &&
           !lttng_ust_tracepoint_enabled(whoheld_verbatim, wildcard);
}

void wh_verbatim_emit(const struct wh_origin *origin, uint64_t run,
                      const struct wh_argument_event *event)
{
    lttng_ust_tracepoint(whoheld_verbatim, argument, origin, run, event);
}
