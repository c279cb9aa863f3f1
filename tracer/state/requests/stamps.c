#include "tracer/state/requests/stamps.h"

#include "tracer/base/clock.h"
#include "tracer/state/requests/request.h"

enum {
    SET_BITS = 12,
    WAYS = 4,
};

/* A new stamp takes the place of the oldest in its set. */
static struct stamp {
    uint64_t key, put_ns;
    struct wh_request_ref request;
} sets[1 << SET_BITS][WAYS];

static uint64_t key_of(const struct wh_instance *queue, uintptr_t item)
{
    return wh_mix(wh_mix(1, queue->id), item);
}

/* What is borrowed and given back is no work. */
static bool is_pool(const struct wh_instance *queue)
{
    return queue->resource->lends && !queue->resource->is_fed;
}

void wh_stamp_put(struct wh_live_thread *self, const struct wh_instance *queue, uintptr_t item,
                  uint64_t now)
{
    if (is_pool(queue))
        return;
    struct stamp stamp = {key_of(queue, item), now, wh_request_running(self)};
    struct stamp *set = sets[stamp.key >> (64 - SET_BITS)], *oldest = set;
    WH_GUARD(set);
    for (struct stamp *each = set; each < set + WAYS && oldest->key != stamp.key; each++)
        oldest = each->key == stamp.key || each->put_ns < oldest->put_ns ? each : oldest;
    *oldest = stamp;
}

static struct stamp take(uint64_t key)
{
    struct stamp *set = sets[key >> (64 - SET_BITS)], found = {0};
    WH_GUARD(set);
    for (struct stamp *each = set; each < set + WAYS; each++) {
        if (each->key == key) {
            found = *each;
            *each = (struct stamp){0};
        }
    }
    return found;
}

void wh_stamp_got(struct wh_live_thread *self, const struct wh_instance *queue, uintptr_t item,
                  uint64_t now)
{
    if (is_pool(queue))
        return;
    uint32_t resource = wh_resource_id(queue->resource);
    struct stamp stamp = take(key_of(queue, item));
    bool is_known = stamp.put_ns && stamp.put_ns >= WH_LOAD(wh_clock.recording_since_ns);
    wh_requests_put_down(self, resource);
    wh_requests_pick_up(self, is_known ? stamp.request : (struct wh_request_ref){0}, resource,
                        is_known ? wh_since(stamp.put_ns, now) : 0, now);
}
