/* A library with an LTTng tracepoint of its own. */
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "tests/scenarios/programs/edges/own_provider.h"

void sell(int price)
{
    lttng_ust_tracepoint(shop, sale, price);
}
