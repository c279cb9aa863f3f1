#include "tracer/cpython/waking.h"

#include "tracer/base/clock.h"
#include "tracer/base/guard.h"
#include "tracer/cpython/marks.h"
#include "tracer/cpython/stacks.h"

/* A stack is dear in a hook, so only a sleep this long gets its waker's. */
static const uint64_t WORTH_A_STACK_NS = 10 * WH_MILLISECOND;

struct wh_bed wh_beds[1 << WH_BED_BITS];

static struct wh_bed *bed_of(const void *semaphore)
{
    return &wh_beds[wh_slot_of(semaphore, WH_BED_BITS)];
}

void wh_py_forget_sleepers(void)
{
    for (size_t i = 0; i < WH_LENGTH(wh_beds); i++)
        if (wh_beds[i].sleepers) /* or the child would copy every page */
            wh_beds[i] = (struct wh_bed){0};
}

void wh_py_fall_asleep(const void *semaphore)
{
    struct wh_bed *bed = bed_of(semaphore);
    uint64_t now = wh_now();
    WH_GUARD(bed);
    if (!bed->sleepers || bed->semaphore != semaphore) {
        WH_STORE(bed->semaphore, semaphore);
        WH_STORE(bed->since_ns, now);
        bed->note = (struct wh_waker){0};
    }
    WH_STORE(bed->sleepers, bed->sleepers + 1);
}

/* Another process may have taken the post that was noted, and made the one that woke this wait. */
static bool spans_processes(const struct wh_awaited *awaited)
{
    enum wh_kind kind = wh_resource_kind(awaited->resource);
    const struct wh_frame *frame = wh_frame(awaited->stack);
    bool in_threading = frame && (WH_LOAD(frame->marks) & WH_IN_CONDITION_WAIT);
    return !in_threading && (kind == WH_KIND_PROCESS_LOCK || kind == WH_KIND_PROCESS_QUEUE ||
                             kind == WH_KIND_SEMAPHORE);
}

void wh_py_wake_up(struct wh_wait *wait, const void *semaphore, bool posted)
{
    struct wh_bed *bed = bed_of(semaphore);
    wait->waker = (struct wh_waker){0};
    WH_GUARD(bed);
    WH_STORE(bed->sleepers, bed->sleepers - (bed->sleepers > 0));
    if (!posted || bed->semaphore != semaphore)
        return;
    if (bed->note.at_ns >= wait->start_ns && !spans_processes(&wait->awaited))
        wait->waker = bed->note;
    bed->note = (struct wh_waker){0};
}

WH_OUT_OF_LINE void wh_py_note_waker(struct wh_thread *self, const void *semaphore)
{
    struct wh_bed *bed = bed_of(semaphore);
    if (WH_LOAD(bed->semaphore) != semaphore || !wh_recording())
        return;
    struct wh_waker note = {.thread = self->id, .at_ns = wh_now()};
    /* Before 3.13, SimpleQueue.get() wakes the next getter, and only passes on what woke itself. */
    if (self->intends && self->intent.op == WH_OP_GET && self->intent.lock)
        note = self->intent_waited ? self->wait.waker : (struct wh_waker){0};
    else if (wh_since(WH_LOAD(bed->since_ns), note.at_ns) >= WORTH_A_STACK_NS)
        note.stack = wh_py_waker_stack(self);
    WH_GUARD(bed);
    if (bed->semaphore == semaphore)
        bed->note = note;
}
