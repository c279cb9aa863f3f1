#include "tracer/state/aging.h"

static const uint32_t AGELESS = UINT32_MAX;

uint32_t wh_era = 1;

__thread struct wh_in_hand *wh_in_hand;
static struct cds_hlist_head agings;

bool wh_aging_create(struct wh_aging *aging)
{
    cds_hlist_add_head(&aging->link, &agings);
    return wh_map_create(&aging->map);
}

bool wh_aged_keep(void *record)
{
    struct wh_aged *aged = record;
    uint32_t era = aged ? WH_LOAD(aged->era) : 0;
    while (era && era < WH_LOAD(wh_era) && !WH_REPLACE(aged->era, &era, WH_LOAD(wh_era)))
        continue;
    return era;
}

bool wh_aged_pick_up(void *record)
{
    struct wh_in_hand *hand = wh_in_hand;
    if (hand && record)
        WH_STORE(hand->records[hand->picked_up++ % WH_LENGTH(hand->records)], record);
    return wh_aged_keep(record);
}

void *wh_aged_find(struct wh_aging *aging, uint64_t key)
{
    urcu_bp_read_lock();
    void *record = wh_map_find(&aging->map, key);
    if (record && !wh_aged_pick_up(record)) {
        wh_map_remove(&aging->map, record); /* before the recorder does, to free its key */
        record = NULL;
    }
    urcu_bp_read_unlock();
    return record;
}

void *wh_aged_take(struct wh_aging *aging)
{
    struct wh_slab *slab = &aging->map.slab;
    WH_ADD(aging->requests, 1);
    struct wh_aged *aged = wh_slab_take(slab);
    if (aged) {
        WH_STORE(aged->id, aged->id ? aged->id + slab->capacity : wh_slab_number(slab, aged));
        WH_STORE(aged->era, AGELESS);
    }
    return aged;
}

void *wh_aged_add(struct wh_aging *aging, uint64_t key, void *record)
{
    urcu_bp_read_lock();
    struct wh_aged *winner = wh_map_add(&aging->map, key, record);
    bool is_live = wh_aged_pick_up(winner);
    if (winner == record) {
        WH_ADD(aging->live, 1);
        WH_STORE(winner->era, WH_LOAD(wh_era));
    }
    urcu_bp_read_unlock();
    return is_live ? winner : NULL;
}

enum wh_crowding wh_aging_crowding(void)
{
    enum wh_crowding crowding = WH_ROOMY;
    struct wh_aging *aging;
    cds_hlist_for_each_entry_2 (aging, &agings, link) {
        uint32_t eighth = aging->map.slab.capacity / 8;
        uint32_t live = WH_LOAD(aging->live);
        if (live > 4 * eighth && WH_LOAD(aging->requests) > eighth)
            return WH_FILLING;
        if (live > 6 * eighth)
            crowding = WH_CROWDED;
    }
    return crowding;
}

bool wh_aged_expire(struct wh_aging *aging, void *record)
{
    struct wh_aged *aged = record;
    uint32_t era = WH_LOAD(aged->era);
    /* With room for a few more, which a record that loses a race to be added uses up. */
    bool has_ids_left = aged->id < UINT32_MAX - 64 * aging->map.slab.capacity;
    if (!era || era >= wh_era || !has_ids_left || !WH_REPLACE(aged->era, &era, 0))
        return false;
    WH_ADD(aging->live, -1);
    wh_map_remove(&aging->map, record);
    return true;
}

void wh_era_end(void)
{
    struct wh_aging *aging;
    cds_hlist_for_each_entry_2 (aging, &agings, link)
        WH_STORE(aging->requests, 0);
    WH_ADD(wh_era, 1);
}
