#include "tracer/cpython/waking.h"

#include "tracer/base/clock.h"
#include "tracer/base/guard.h"
#include "tracer/cpython/marks.h"
#include "tracer/cpython/stacks.h"

/* A stack is dear in a hook, so only a sleep this long gets its waker's. */
static const uint64_t WORTH_A_STACK_NS = 10 * WH_MILLISECOND;

struct wh_wake_slot wh_wake_slots[1 << WH_WAKE_SLOT_BITS];

static struct wh_wake_slot *wake_slot_of(const void *semaphore)
{
    return &wh_wake_slots[wh_slot_of(semaphore, WH_WAKE_SLOT_BITS)];
}

void wh_py_forget_sleepers(void)
{
    for (size_t i = 0; i < WH_LENGTH(wh_wake_slots); i++)
        if (wh_wake_slots[i].sleepers) /* or the child would copy every page */
            wh_wake_slots[i] = (struct wh_wake_slot){0};
}

void wh_py_fall_asleep(const void *semaphore)
{
    struct wh_wake_slot *slot = wake_slot_of(semaphore);
    uint64_t now = wh_now();
    WH_GUARD(slot);
    if (!slot->sleepers || slot->semaphore != semaphore) {
        WH_STORE(slot->semaphore, semaphore);
        WH_STORE(slot->since_ns, now);
        slot->note = (struct wh_waker){0};
    }
    WH_STORE(slot->sleepers, slot->sleepers + 1);
}

/* Another process may have taken the post that was noted, and made the one that woke this wait. */
static bool crosses_processes(const struct wh_awaited *awaited)
{
    enum wh_kind kind = wh_resource_kind(awaited->resource);
    const struct wh_frame *frame = wh_frame(awaited->stack);
    bool in_threading = frame && (WH_LOAD(frame->marks) & WH_IN_CONDITION_WAIT);
    return !in_threading && (kind == WH_KIND_PROCESS_LOCK || kind == WH_KIND_PROCESS_QUEUE ||
                             kind == WH_KIND_SEMAPHORE);
}

void wh_py_wake_up(struct wh_wait *wait, const void *semaphore, bool posted)
{
    struct wh_wake_slot *slot = wake_slot_of(semaphore);
    wait->waker = (struct wh_waker){0};
    WH_GUARD(slot);
    WH_STORE(slot->sleepers, slot->sleepers - (slot->sleepers > 0));
    if (!posted || slot->semaphore != semaphore)
        return;
    if (slot->note.at_ns >= wait->start_ns && !crosses_processes(&wait->awaited))
        wait->waker = slot->note;
    slot->note = (struct wh_waker){0};
}

WH_OUT_OF_LINE void wh_py_note_waker(struct wh_live_thread *self, const void *semaphore)
{
    struct wh_wake_slot *slot = wake_slot_of(semaphore);
    if (WH_LOAD(slot->semaphore) != semaphore || !wh_recording())
        return;
    struct wh_waker note = {.thread = self->id, .at_ns = wh_now()};
    /* Before 3.13, SimpleQueue.get() wakes the next getter, and only passes on what woke itself. */
    if (self->intends && self->intent.op == WH_OP_GET && self->intent.lock)
        note = self->intent_waited ? self->wait.waker : (struct wh_waker){0};
    else if (wh_since(WH_LOAD(slot->since_ns), note.at_ns) >= WORTH_A_STACK_NS)
        note.stack = wh_py_waker_stack(self);
    WH_GUARD(slot);
    if (slot->semaphore == semaphore)
        slot->note = note;
}
