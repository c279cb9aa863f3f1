/* LTTng reads this several times, with other meanings for its macros. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER shop

#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "tests/scenarios/programs/edges/own_provider.h"

#if !defined(OWN_PROVIDER_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define OWN_PROVIDER_H

#include <lttng/tracepoint.h>

LTTNG_UST_TRACEPOINT_EVENT(shop, sale, LTTNG_UST_TP_ARGS(int, price),
                           LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(int, price, price)))

#endif

#include <lttng/tracepoint-event.h>
