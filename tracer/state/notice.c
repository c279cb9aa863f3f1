#include "tracer/state/notice.h"

uint64_t wh_notices[WH_COUNT_OF(limit)];
