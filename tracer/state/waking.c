#include "tracer/state/waking.h"

#include "tracer/base/clock.h"
#include "tracer/base/guard.h"

struct wh_wake_slot wh_wake_slots[1 << WH_WAKE_SLOT_BITS];

/* Where this thread is counted as a sleeper, or NULL. */
static __thread const void *asleep_at;

static struct wh_wake_slot *slot_of(const void *address)
{
    return &wh_wake_slots[wh_slot_of(address, WH_WAKE_SLOT_BITS)];
}

void wh_forget_sleepers(void)
{
    asleep_at = NULL;
    for (size_t i = 0; i < WH_LENGTH(wh_wake_slots); i++)
        if (wh_wake_slots[i].sleepers) /* or the child would copy every page */
            wh_wake_slots[i] = (struct wh_wake_slot){0};
}

void wh_sleeper_add(const void *address)
{
    struct wh_wake_slot *slot = slot_of(address);
    WH_GUARD(slot);
    if (!slot->sleepers || slot->address != address) {
        WH_STORE(slot->address, address);
        slot->woken = 0;
    }
    WH_STORE(slot->sleepers, slot->sleepers + 1);
}

struct wh_waker wh_sleeper_remove(const void *address, bool was_woken, uint64_t since_ns)
{
    struct wh_wake_slot *slot = slot_of(address);
    struct wh_waker waker = {0};
    WH_GUARD(slot);
    if (was_woken && slot->address == address && slot->woken) {
        slot->woken--;
        if (slot->note.at_ns >= since_ns)
            waker = slot->note;
    }
    WH_STORE(slot->sleepers, slot->sleepers - (slot->sleepers > 0));
    slot->woken = (uint32_t)wh_min(slot->woken, slot->sleepers);
    return waker;
}

void wh_abandon_sleep(void)
{
    const void *address = asleep_at;
    asleep_at = NULL;
    if (WH_UNLIKELY(address))
        wh_sleeper_remove(address, false, 0);
}

void wh_fall_asleep(const void *address)
{
    wh_abandon_sleep();
    asleep_at = address;
    wh_sleeper_add(address);
}

void wh_wake_up(struct wh_wait *wait, const void *address, bool was_woken)
{
    wait->waker = (struct wh_waker){0};
    if (asleep_at != address) /* a signal handler has slept meanwhile */
        return;
    asleep_at = NULL;
    wait->waker = wh_sleeper_remove(address, was_woken, wait->start_ns);
}

bool wh_wants_waker(const void *address)
{
    return WH_LOAD(slot_of(address)->address) == address && wh_recording();
}

void wh_note_waker(const void *address, struct wh_waker note, enum wh_signal signal)
{
    struct wh_wake_slot *slot = slot_of(address);
    WH_GUARD(slot);
    /* Once every sleeper is woken, a further signal ends nobody's wait. */
    if (slot->address != address || (slot->woken >= slot->sleepers && signal != WH_RELEASES))
        return;
    /* With two signals unread, it is not known which sleeper each was for. */
    if (slot->woken && signal != WH_RELEASES && slot->note.actor != note.actor)
        note = (struct wh_waker){0};
    slot->note = note;
    slot->woken =
        signal == WH_WAKES_ALL ? slot->sleepers : (uint32_t)wh_min(slot->woken + 1, slot->sleepers);
}
