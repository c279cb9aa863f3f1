#include "tracer/cpython/adapters/condition.h"

#include "tracer/base/clock.h"
#include "tracer/base/memo.h"
#include "tracer/cpython/adapters/store.h"
#include "tracer/cpython/intent.h"
#include "tracer/cpython/marks.h"
#include "tracer/cpython/object.h"
#include "tracer/cpython/stacks.h"
#include "tracer/cpython/variables.h"
#include "tracer/state/instance.h"
#include "tracer/state/loan.h"
#include "tracer/state/usage.h"

/* What a function's code says of it. Above these bits are its attributes. */
enum {
    IS_LIBRARY = 1 << 0,
    PASSES_ON = 1 << 1, /* Condition.__enter__ and __exit__, and wait_for */
    MAY_WAIT = 1 << 2,
    MAY_NOTIFY = 1 << 3,
    LACKS_STORE = 1 << 4,
    ATTRIBUTES_SHIFT = 32,
    FACTS_BITS = 9,
};

/* A thread that is back this soon after it left with nothing is trying again. */
static const uint64_t RETRY_NS = 10 * WH_MILLISECOND;

static struct wh_memo *memo_of(uint64_t code_key)
{
    static struct wh_memo memos[1 << FACTS_BITS];
    return &memos[code_key >> (64 - FACTS_BITS)];
}

WH_COLD static uint64_t find_facts(struct wh_py_frame frame)
{
    if (wh_py_library_of(frame))
        return wh_py_function_is(frame, "__enter__") || wh_py_function_is(frame, "__exit__") ||
                       wh_py_function_is(frame, "wait_for")
                   ? IS_LIBRARY | PASSES_ON
                   : IS_LIBRARY;
    bool may_wait = wh_py_mentions(frame, "wait") || wh_py_mentions(frame, "wait_for");
    bool may_notify = wh_py_mentions(frame, "notify") || wh_py_mentions(frame, "notify_all") ||
                      wh_py_mentions(frame, "notifyAll");
    return (may_wait ? MAY_WAIT : 0) | (may_notify ? MAY_NOTIFY : 0) |
           (uint64_t)wh_py_find_attributes(frame) << ATTRIBUTES_SHIFT;
}

static uint64_t facts_of(struct wh_py_frame frame)
{
    if (!frame.address)
        return IS_LIBRARY;
    uint64_t key = wh_py_code_key(frame.code), facts;
    if (!wh_memo_get(memo_of(key), key, &facts))
        wh_memo_set(memo_of(key), key, facts = find_facts(frame));
    return facts;
}

/* The function that uses the Condition. */
struct visitor {
    struct wh_py_frame frame;
    uint64_t facts;
};

static struct visitor visitor_from(struct wh_py_frame frame)
{
    uint64_t facts = facts_of(frame);
    if (facts & PASSES_ON)
        facts = facts_of(frame = wh_py_caller(frame));
    return (struct visitor){frame, facts};
}

/* From now on no thread takes a short way with it. */
static void adopt(struct wh_live_thread *self, struct wh_instance *lock)
{
    if (lock->has_condition)
        return;
    lock->has_condition = true;
    lock->acquirers++;
    wh_instance_remember(&self->actor, lock->address, lock, NULL, WH_NO_SHORTCUT);
}

static struct wh_visit *visit_to(struct wh_live_thread *self, const struct wh_instance *lock)
{
    if (self->acting->visit.instance_id != lock->id)
        self->acting->visit = (struct wh_visit){.instance_id = lock->id};
    return &self->acting->visit;
}

static uint64_t hash_attributes(struct visitor visitor)
{
    return wh_py_hash_attributes(visitor.frame, (uint32_t)(visitor.facts >> ATTRIBUTES_SHIFT));
}

static void look_for_store(struct wh_instance *lock, struct visitor visitor)
{
    if (!(visitor.facts & MAY_WAIT) || visitor.facts & LACKS_STORE || wh_py_has_store(lock) ||
        wh_py_find_store(lock, visitor.frame))
        return;
    uint64_t key = wh_py_code_key(visitor.frame.code);
    wh_memo_set(memo_of(key), key, visitor.facts | LACKS_STORE);
}

void wh_py_condition_entered(struct wh_live_thread *self, struct wh_instance *lock)
{
    if (!lock->has_condition) {
        bool is_first = !lock->was_searched;
        lock->was_searched = true;
        if (!is_first || !wh_py_has_condition_at_hand(lock->address))
            return;
        adopt(self, lock);
    }
    struct visitor visitor = visitor_from(wh_py_innermost());
    if (lock->depth > 1 || visitor.facts & IS_LIBRARY)
        return;
    self->acting->visit = (struct wh_visit){.instance_id = lock->id};
    look_for_store(lock, visitor);
    if (!(visitor.facts & (MAY_WAIT | MAY_NOTIFY)) && !wh_py_has_store(lock)) {
        self->acting->visit.code = visitor.frame.code;
        self->acting->visit.attributes = hash_attributes(visitor);
    }
}

static void forget_retried(struct wh_live_thread *self, struct wh_instance *lock, uint64_t now)
{
    struct wh_hold *loan = wh_loan_of(self->acting, lock);
    if (!loan || !loan->is_doubtful || wh_since(loan->start_ns, now) >= RETRY_NS)
        return;
    loan->usage->acquisitions--;
    wh_loan_drop(self->acting, lock, now);
}

void wh_py_condition_probed(struct wh_live_thread *self, struct wh_instance *lock)
{
    if (WH_LOAD(lock->owner) != self->acting->id)
        return;
    struct wh_py_frame method = wh_py_innermost();
    if (wh_py_function_is(method, "_is_owned"))
        method = wh_py_caller(method);
    if (wh_py_function_is(method, "notify")) {
        adopt(self, lock);
        visit_to(self, lock)->notified = true;
    } else if (wh_py_function_is(method, "wait")) {
        adopt(self, lock);
        struct visitor visitor = visitor_from(wh_py_caller(method));
        if (visitor.facts & IS_LIBRARY)
            return;
        struct wh_visit *visit = visit_to(self, lock);
        visit->waited = visit->gave_up = lock->was_wanted = true;
        wh_py_count_store(self, lock, visitor.frame);
        forget_retried(self, lock, wh_now());
        if (lock->resource->is_fed && !lock->resource->lends)
            wh_loan_drop(self->acting, lock, wh_now());
    }
}

void wh_py_condition_woke(struct wh_live_thread *self, bool gave_up)
{
    self->acting->visit.gave_up = gave_up;
}

static const void *place_of(struct wh_py_frame frame)
{
    return (const char *)frame.code + wh_py_position(NULL, frame.address).offset;
}

enum deed {
    NOTHING,
    TOOK,
    MAY_HAVE_TAKEN, /* it found the store empty, and may go on to make a new item */
    GAVE,
};

/* For a function that may both wait and notify, as either end of a bounded queue does. */
static enum deed judge_by_effect(const struct wh_visit *visit, const struct wh_hold *loan,
                                 const void *place, long change, bool has_store)
{
    if (change)
        return change > 0 ? GAVE : TOOK;
    if (visit->waited)
        return visit->gave_up ? NOTHING : TOOK;
    if (loan ? loan->item != place : visit->notified)
        return GAVE;
    return has_store ? MAY_HAVE_TAKEN : TOOK;
}

static void take(struct wh_live_thread *self, struct wh_instance *lock, const void *place,
                 bool is_doubtful)
{
    struct wh_live_usage *usage = wh_usage(self->acting, lock->resource, WH_OP_WAIT);
    lock->was_wanted = true;
    /* One that gave before it ever took is a client, and what it takes are its answers. */
    if (usage->foreign_releases && !usage->acquisitions)
        return;
    uint64_t now = wh_now();
    if (!is_doubtful)
        forget_retried(self, lock, now);
    usage->acquisitions++;
    bool is_first = !wh_loan_of(self->acting, lock);
    wh_loan_take(self->acting, lock, usage,
                 wh_py_own_stack(wh_py_thread_state(self), WH_SHORT_STACK), place, now);
    wh_loan_of(self->acting, lock)->is_doubtful = is_doubtful && is_first;
}

static void give(struct wh_live_thread *self, struct wh_instance *lock)
{
    const struct wh_hold *loan = wh_loan_of(self->acting, lock);
    struct wh_live_usage *entries =
        loan ? NULL : wh_usage(self->acting, lock->resource, WH_OP_ACQUIRE);
    if (entries && !entries->giving_stack && wh_recording())
        WH_STORE(entries->giving_stack, wh_py_own_stack(wh_py_thread_state(self), WH_SHORT_STACK));
    /* Until anything is wanted of it, this only stocks it. */
    if (!loan && lock->was_wanted) {
        struct wh_live_usage *usage = wh_usage(self->acting, lock->resource, WH_OP_WAIT);
        /* A feeder's first item can look like the return of what it had touched before. */
        if (++usage->foreign_releases > usage->returns && usage->returns)
            lock->resource->lends = false;
        lock->resource->is_fed = true;
    }
    wh_loan_return(self->acting, lock, loan ? loan->item : NULL, wh_now());
}

void wh_py_condition_leaving(struct wh_live_thread *self, struct wh_instance *lock)
{
    struct visitor visitor = visitor_from(wh_py_innermost());
    if (visitor.facts & IS_LIBRARY)
        return;
    struct wh_visit visit = *visit_to(self, lock);
    self->acting->visit.instance_id = 0;
    long change = wh_py_count_store(self, lock, visitor.frame);
    bool has_store = wh_py_has_store(lock);
    bool may_wait = visit.waited || visitor.facts & MAY_WAIT;
    bool may_notify = visit.notified || visitor.facts & MAY_NOTIFY;
    /* Without a store, only the place tells the two halves of a context manager apart. */
    const void *place = has_store ? visitor.frame.code : place_of(visitor.frame);

    enum deed deed = NOTHING;
    if (may_wait && may_notify)
        deed = judge_by_effect(&visit, wh_loan_of(self->acting, lock), place, change, has_store);
    else if (may_wait)
        deed = visit.gave_up && change >= 0 ? NOTHING : TOOK;
    else if (may_notify)
        deed = GAVE;
    else if (visit.code == visitor.frame.code && visit.attributes != hash_attributes(visitor))
        deed = TOOK; /* as a reader counts itself in */

    /* Whoever leaves a queue of work with no item is no worker. */
    if (deed == TOOK && has_store && change >= 0 && !visit.waited && !wh_may_lend(lock))
        deed = NOTHING;
    lock->resource->is_fed |= deed == NOTHING && change > 0 && lock->was_wanted;
    if (deed == TOOK || deed == MAY_HAVE_TAKEN)
        take(self, lock, place, deed == MAY_HAVE_TAKEN);
    /* A writer that kept the lock itself since its wait has given back what it took. */
    if (deed == GAVE || (deed == TOOK && visit.waited && !(visitor.facts & MAY_WAIT)))
        give(self, lock);
}
