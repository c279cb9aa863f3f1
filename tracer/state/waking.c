#include "tracer/state/waking.h"

#include "tracer/base/clock.h"
#include "tracer/base/guard.h"

#include <string.h>

enum {
    /* Sleepers at any further address of one slot get no note. */
    ADDRESSES_A_SLOT = 4
};

/* Under the guard of its slot's count. */
struct mailbox {
    const void *address; /* NULL while it is free */
    uint32_t sleepers;
    uint32_t woken; /* of those, how many the note is for */
    struct wh_waker note;
};

uint8_t wh_slept_addresses[1 << WH_WAKE_SLOT_BITS];
static struct mailbox mailboxes[1 << WH_WAKE_SLOT_BITS][ADDRESSES_A_SLOT];

/* Where this thread is counted as a sleeper, or NULL. */
static __thread const void *asleep_at;

static size_t slot_of(const void *address)
{
    return wh_slot_of(address, WH_WAKE_SLOT_BITS);
}

static struct mailbox *find_mailbox(size_t slot, const void *address)
{
    for (size_t i = 0; i < ADDRESSES_A_SLOT; i++)
        if (WH_LOAD(mailboxes[slot][i].address) == address)
            return &mailboxes[slot][i];
    return NULL;
}

void wh_forget_sleepers(void)
{
    asleep_at = NULL;
    for (size_t slot = 0; slot < WH_LENGTH(mailboxes); slot++) {
        if (wh_slept_addresses[slot]) { /* or the child would copy every page */
            wh_slept_addresses[slot] = 0;
            memset(mailboxes[slot], 0, sizeof *mailboxes);
        }
    }
}

void wh_sleeper_add(const void *address)
{
    size_t slot = slot_of(address);
    WH_GUARD(&wh_slept_addresses[slot]);
    struct mailbox *mailbox = find_mailbox(slot, address) ?: find_mailbox(slot, NULL);
    if (mailbox && !mailbox->sleepers++) {
        WH_STORE(wh_slept_addresses[slot], wh_slept_addresses[slot] + 1);
        WH_STORE(mailbox->address, address);
    }
}

struct wh_waker wh_sleeper_remove(const void *address, bool was_woken, uint64_t since_ns)
{
    size_t slot = slot_of(address);
    struct wh_waker waker = {0};
    WH_GUARD(&wh_slept_addresses[slot]);
    struct mailbox *mailbox = find_mailbox(slot, address);
    if (!mailbox)
        return waker;
    if (was_woken && mailbox->woken) {
        mailbox->woken--;
        if (mailbox->note.at_ns >= since_ns)
            waker = mailbox->note;
    }
    mailbox->woken = (uint32_t)wh_min(mailbox->woken, --mailbox->sleepers);
    if (!mailbox->sleepers) {
        WH_STORE(mailbox->address, NULL);
        WH_STORE(wh_slept_addresses[slot], wh_slept_addresses[slot] - 1);
    }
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
    return wh_recording() && find_mailbox(slot_of(address), address);
}

void wh_note_waker(const void *address, struct wh_waker note, enum wh_signal signal)
{
    WH_GUARD(&wh_slept_addresses[slot_of(address)]);
    struct mailbox *mailbox = find_mailbox(slot_of(address), address);
    /* Once every sleeper is woken, a further signal ends nobody's wait. */
    if (!mailbox || (mailbox->woken >= mailbox->sleepers && signal != WH_RELEASES))
        return;
    /* With two signals unread, it is not known which sleeper each was for. */
    if (mailbox->woken && signal != WH_RELEASES && mailbox->note.actor != note.actor)
        note = (struct wh_waker){0};
    mailbox->note = note;
    mailbox->woken = signal == WH_WAKES_ALL
                         ? mailbox->sleepers
                         : (uint32_t)wh_min(mailbox->woken + 1, mailbox->sleepers);
}
