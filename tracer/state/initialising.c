#include "tracer/state/initialising.h"

struct wh_initialising wh_initialisings[1 << WH_INITIALISING_BITS];

static struct wh_initialising *slot_of(const void *address)
{
    return &wh_initialisings[wh_slot_of(address, WH_INITIALISING_BITS)];
}

void wh_initialising_begin(struct wh_initialising running)
{
    struct wh_initialising *slot = slot_of(running.address);
    const void *found = NULL;
    if (WH_REPLACE(slot->address, &found, running.address) || found == running.address) {
        WH_STORE(slot->stack, running.stack);
        WH_STORE(slot->actor, running.actor);
    }
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

void wh_initialising_end(const void *address)
{
    struct wh_initialising *slot = slot_of(address);
    if (WH_LOAD(slot->address) == address) {
        WH_STORE(slot->actor, 0);
        WH_STORE(slot->stack, 0);
        WH_STORE(slot->address, NULL);
    }
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

struct wh_initialising wh_initialising_at(const void *address)
{
    const struct wh_initialising *slot = slot_of(address);
    if (WH_LOAD(slot->address) != address)
        return (struct wh_initialising){0};
    struct wh_initialising copy = {address, WH_LOAD(slot->actor), WH_LOAD(slot->stack)};
    return WH_LOAD(slot->address) == address ? copy : (struct wh_initialising){0};
}
