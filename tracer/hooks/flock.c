/* flock, which locks a whole file for one opening of it. */
#include "tracer/hooks/file_lock.h"

#include <sys/file.h>

static int make(const struct wh_file_call *call, bool may_block)
{
    return WH_REAL(flock)(call->descriptor, call->command | (may_block ? 0 : LOCK_NB));
}

static bool describe(const struct wh_file_call *call, struct wh_file_range *range)
{
    range->kind = WH_KIND_FLOCK;
    range->end = UINT64_MAX;
    range->is_exclusive = call->command & LOCK_EX;
    range->is_of_description = true;
    return call->command & (LOCK_EX | LOCK_SH);
}

WH_EXPORT int flock(int descriptor, int operation)
{
    return wh_file_call(&(struct wh_file_call){descriptor, WH_CALLER(), !(operation & LOCK_NB),
                                               make, describe, .command = operation});
}
