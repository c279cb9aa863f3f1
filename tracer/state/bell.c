#include "tracer/state/bell.h"

#include "tracer/base/clock.h"
#include "tracer/base/futex.h"

static const uint64_t PATIENCE_NS = 2 * WH_SECOND;

static uint32_t all_rings, requested, answered, last_takers;

void wh_bell_ring(void)
{
    WH_ADD(all_rings, 1);
    wh_wake_all(&all_rings);
}

unsigned wh_bell_request_keyframe(void)
{
    uint32_t request = WH_ADD(requested, 1) + 1;
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    wh_bell_ring();
    for (uint32_t seen; (int32_t)((seen = WH_LOAD(answered)) - request) < 0;)
        if (!wh_wait_while(&answered, seen, PATIENCE_NS))
            return 0;
    return WH_LOAD(last_takers);
}

uint32_t wh_bell_rings(void)
{
    return WH_LOAD(all_rings);
}

void wh_bell_wait(uint32_t rings, uint64_t ns)
{
    wh_wait_while(&all_rings, rings, ns);
}

bool wh_bell_has_request(uint32_t *latest)
{
    *latest = WH_LOAD(requested);
    return *latest != WH_LOAD(answered);
}

void wh_bell_answer(uint32_t latest, unsigned takers)
{
    WH_STORE(last_takers, takers);
    WH_STORE(answered, latest);
    wh_wake_all(&answered);
}
