#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "probes/requests_tracepoints.h"

#include "probes/requests.h"

bool wh_requests_are_wanted(uint64_t run)
{
    unsigned takers = 0;
    lttng_ust_tracepoint(whoheld_requests, wanted, run, &takers);
    return takers;
}
