#include "tracer/recorder/budget.h"

enum {
    BYTES_A_SECOND = 256 << 10,
    FULL_BYTES_A_SECOND = 128 << 10,
    MOST_CREDIT = 512 << 10,
    LEAST_EVIDENCE = 128,
    CREDIT_AN_EVENT = 64,
};

/* Whatever the debt: this is the most that a process loses when it is killed. */
static const uint64_t LONGEST_INTERVAL_NS = 2 * WH_SECOND;
static const uint64_t SHORTEST_FULL_INTERVAL_NS = WH_SECOND;
static const uint64_t LONGEST_FULL_INTERVAL_NS = 8 * WH_SECOND;

/* When all that was spent will have been earned. */
static uint64_t paid_ns;
static uint64_t now_ns;

static uint64_t time_to_earn(uint64_t bytes)
{
    return bytes * WH_SECOND / BYTES_A_SECOND;
}

static uint64_t credit(void)
{
    return wh_since(paid_ns, now_ns) * BYTES_A_SECOND / WH_SECOND;
}

void wh_budget_refill(uint64_t now)
{
    now_ns = now;
    paid_ns = wh_since(time_to_earn(MOST_CREDIT), now);
}

bool wh_budget_allows_keyframe(uint64_t now)
{
    now_ns = now;
    paid_ns = wh_max(paid_ns, wh_since(time_to_earn(MOST_CREDIT), now));
    return paid_ns <= now;
}

void wh_budget_pay(uint64_t bytes)
{
    paid_ns = wh_min(paid_ns + time_to_earn(bytes), now_ns + LONGEST_INTERVAL_NS);
}

uint64_t wh_budget_full_interval_ns(uint64_t bytes)
{
    return wh_min(wh_max(bytes * WH_SECOND / FULL_BYTES_A_SECOND, SHORTEST_FULL_INTERVAL_NS),
                  LONGEST_FULL_INTERVAL_NS);
}

uint32_t wh_budget_evidence(void)
{
    return (uint32_t)(LEAST_EVIDENCE + credit() / CREDIT_AN_EVENT);
}
