#include "tracer/state/loop.h"

#include "tracer/base/clock.h"

#include <string.h>

enum {
    MOST_LOOPS = 4096
};

/* A poll that is over sooner found its work there already. */
static const uint64_t SHORTEST_WAIT_NS = 200 * WH_MICROSECOND;

static struct wh_slab all = WH_SLAB(struct wh_live_loop, MOST_LOOPS);
static uint32_t last_generation;

bool wh_loops_start(void)
{
    return wh_slab_reserve(&all);
}

static bool gives_way_to(const struct wh_live_loop *loop, const struct wh_live_loop *other)
{
    bool is_likely = WH_LOAD(loop->seen.is_likely);
    return is_likely == WH_LOAD(other->seen.is_likely) ? loop->came_ns < other->came_ns
                                                       : !is_likely;
}

struct wh_live_loop *wh_loop_add(struct wh_live_loop *loops[WH_LOOPS_A_THREAD])
{
    struct wh_live_loop **slot = loops;
    for (size_t i = 1; *slot && i < WH_LOOPS_A_THREAD; i++)
        if (!loops[i] || gives_way_to(loops[i], *slot))
            slot = &loops[i];
    struct wh_live_loop *loop = *slot ?: wh_slab_take(&all);
    if (!loop)
        return NULL;
    WH_WITHDRAW(loop->generation);
    bool has_counts = loop->deaf_ns;
    memset(loop, 0, offsetof(struct wh_live_loop, deafness.counts));
    if (has_counts)
        memset(loop->deafness.counts, 0, sizeof loop->deafness.counts);
    WH_STORE(loop->seen.is_likely, false);
    WH_STORE(loop->generation, WH_ADD(last_generation, 1) + 1);
    WH_STORE(*slot, loop);
    return loop;
}

void wh_loops_free(struct wh_live_loop *loops[WH_LOOPS_A_THREAD])
{
    for (size_t i = 0; i < WH_LOOPS_A_THREAD && loops[i]; i++)
        wh_slab_give(&all, WH_SWAP(loops[i], NULL));
}

static void end_turn(struct wh_live_loop *loop, uint64_t now)
{
    uint64_t since_ns = wh_loop_deaf_since(loop, loop->left_ns);
    uint64_t recording_ns = WH_LOAD(wh_clock.recording_since_ns);
    /* With no session, nobody saw whether the loop was running at all. */
    if (WH_LOAD(loop->seen.stopped_turn) == loop->turns ||
        (since_ns < recording_ns && WH_LOAD(loop->seen.running_turn) != loop->turns))
        return;
    uint64_t length_ns = wh_since(since_ns, now);
    wh_histogram_add(&loop->deafness, length_ns, 1);
    WH_STORE(loop->deaf_ns, loop->deaf_ns + (wh_since(wh_max(since_ns, recording_ns), now) ?: 1));
    if (WH_UNLIKELY(length_ns >= WH_LONG_CALLBACK_NS)) {
        WH_STORE(loop->was_in_demand, false);
        WH_STORE(loop->long_turn_ended_ns, now);
    }
}

void wh_loop_listen(struct wh_live_loop *loop, int64_t timeout, uint64_t now)
{
    if (loop->left_ns && wh_recording())
        end_turn(loop, now);
    loop->had_no_timeout |= !timeout;
    loop->timeout_varies |= loop->turns && timeout != loop->timeout;
    loop->timeout = timeout;
    /* A signal handler may have polled in the midst of the last poll, or jumped out of it. */
    if (loop->left_ns || !loop->turns)
        wh_stopwatch_start(&loop->listening, now);
    WH_STORE(loop->came_ns, now);
    WH_STORE(loop->left_ns, 0);
    WH_STORE(loop->turns, loop->turns + 1);
}

void wh_loop_leave(struct wh_live_loop *loop, uint64_t now)
{
    if (loop->left_ns)
        return;
    now = wh_max(now, loop->came_ns);
    bool waited = loop->timeout && (now - loop->came_ns >= SHORTEST_WAIT_NS || !wh_recording());
    loop->waits += waited;
    if (WH_UNLIKELY(loop->came_ns == loop->long_turn_ended_ns))
        WH_STORE(loop->was_in_demand, !waited);
    wh_stopwatch_stop(&loop->listening, now);
    WH_STORE(loop->left_ns, now);
}
