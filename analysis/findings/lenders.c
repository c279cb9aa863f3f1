/* Tells what lends from what is only a queue or a signal. */
#include "analysis/findings/rule.h"

#include <string.h>

/* A semaphore of which no more is out than it started with lends, even if nothing came back. */
static bool slots_are_lent(const struct wh_resource *pool)
{
    const struct wh_usage *taken = &pool->total[WH_OP_ACQUIRE];
    return pool->capacity &&
           taken->acquisitions - taken->returns <= pool->capacity * pool->instances;
}

static const struct wh_stack *where_awaited(const struct wh_resource *pool)
{
    enum wh_op borrow = wh_borrow_op(pool);
    g_autoptr(GPtrArray) unfinished = wh_unfinished_waits(pool, borrow);
    g_autoptr(GPtrArray) waits = wh_select(pool->waits, (struct wh_match){.ops = WH_BIT(borrow)});
    return unfinished->len ? ((struct wh_open *)unfinished->pdata[0])->stack
                           : wh_heaviest_stack(waits);
}

/* What samples say of those who had taken something while others waited. */
struct keeping {
    uint64_t all_ns;
    uint64_t away_ns;      /* of those who never waited there, as a worker would for more work */
    uint64_t elsewhere_ns; /* taken by another line than the one that waits */
    uint64_t by_method_ns; /* taken in the method that waits, or in one that calls it */
    guint keepers;
};

static bool is_taken_where_awaited(const struct wh_stack *wait, const struct wh_stack *take)
{
    const struct wh_stack *method = wh_past_library(wait);
    return method && take &&
           (method->function == take->function ||
            (method->caller && method->caller->function == take->function));
}

static struct keeping keeping_of(const struct wh_resource *pool)
{
    enum wh_op borrow = wh_borrow_op(pool);
    const struct wh_stack *wait = where_awaited(pool);
    g_autoptr(wh_times) waiters = wh_wait_times(pool, borrow);
    g_autoptr(wh_times) keepers = wh_times_new();
    struct keeping keeping = {0};
    WH_EACH (const struct wh_tally, sample, wh_samples_for(pool, borrow)) {
        if (sample->op != borrow || !sample->loan_stack)
            continue;
        wh_times_add(keepers, sample->actor, sample->time_ns);
        if (!wh_times_get(waiters, sample->actor))
            keeping.away_ns += sample->time_ns;
        if (!wh_same_line(wait, sample->loan_stack))
            keeping.elsewhere_ns += sample->time_ns;
        if (is_taken_where_awaited(wait, wh_past_library(sample->loan_stack)))
            keeping.by_method_ns += sample->time_ns;
    }
    keeping.all_ns = keepers->total_ns;
    keeping.keepers = keepers->parties->len;
    return keeping;
}

/* Those who wait for a count of others' work to reach 0 never borrow themselves. */
static bool waiters_borrow(const struct wh_resource *lock)
{
    WH_EACH (const struct wh_usage, usage, lock->usages)
        if (usage->op == WH_OP_WAIT && usage->wait_ns && (usage->returns || !usage->acquisitions))
            return true;
    return false;
}

static bool condition_lends(const struct wh_resource *lock)
{
    const struct wh_usage *taken = &lock->total[WH_OP_WAIT];
    /* What was leaked is given back at last by the collector, when nobody waits any more. */
    bool is_fed = taken->foreign_releases > taken->returns / 2 &&
                  !(wh_lends(lock) && taken->timeouts == taken->contentions &&
                    taken->foreign_releases + taken->returns <= taken->acquisitions);
    if (!taken->wait_ns || is_fed)
        return wh_lends(lock) && !taken->wait_ns;
    if (wh_lends(lock))
        return waiters_borrow(lock);
    /* Little or nothing has come back. A barrier's waits are ended all the same. */
    WH_EACH (const struct wh_tally, hand_off, lock->hand_offs)
        if (hand_off->op == WH_OP_WAIT && hand_off->actor && !taken->returns && hand_off->count)
            return false;
    struct keeping keeping = keeping_of(lock);
    if (keeping.by_method_ns <= keeping.all_ns / 2)
        return false;
    const struct wh_stack *wait = where_awaited(lock);
    bool is_called_on = wh_past_library(wait)->function->provenance == WH_CODE_PACKAGE &&
                        wh_stack_user_frame(wait)->function->provenance == WH_CODE_USER;
    bool had_no_jobs = taken->acquisitions && lock->total[WH_OP_GET].acquisitions <= taken->returns;
    return keeping.away_ns > keeping.all_ns / 2 ||
           (had_no_jobs && (keeping.keepers > 1 || is_called_on));
}

/* It was stocked once, and all of the stock is out. */
static bool stock_is_out(const struct wh_resource *queue)
{
    const struct wh_usage *got = &queue->total[WH_OP_GET];
    uint64_t stock = wh_minus(queue->total[WH_OP_PUT].acquisitions, got->returns);
    if (!got->wait_ns || !stock || stock != queue->queue.max_depth || queue->queue.depth)
        return false;
    bool was_brimful = stock == queue->capacity;
    /* A full LifoQueue is a pool, since work is seldom wanted newest first. */
    if (was_brimful && g_str_equal(queue->type, "LifoQueue"))
        return true;
    struct keeping keeping = keeping_of(queue);
    return keeping.away_ns > keeping.all_ns / 2 &&
           (was_brimful || keeping.elsewhere_ns > keeping.all_ns / 2);
}

bool wh_is_pool(const struct wh_resource *resource)
{
    if (resource->category == WH_CATEGORY_LOCK)
        return condition_lends(resource);
    if (!wh_has(resource, WH_MAY_LEND))
        return false;
    return wh_lends(resource) ||
           (wh_has_slots(resource) ? slots_are_lent(resource) : stock_is_out(resource));
}

static const struct wh_stack *first_still_running(const struct wh_stack *then,
                                                  const struct wh_stack *now)
{
    for (; then; then = then->caller)
        for (const struct wh_stack *frame = now; frame; frame = frame->caller)
            if (frame->function == then->function)
                return then;
    return NULL;
}

const struct wh_stack *wh_borrowing_call(const struct wh_resource *pool,
                                         const struct wh_stack *loan,
                                         const struct wh_stack *running)
{
    const struct wh_stack *method = wh_past_library(loan), *frame = method;
    if (!method)
        return loan;
    const struct wh_stack *keeper = first_still_running(method, running);
    if (keeper && keeper->function->provenance == WH_CODE_USER)
        return keeper == wh_stack_user_frame(loan) ? loan : keeper;
    const char *name = method->function->qualname, *dot = strrchr(name, '.');
    if (!dot || method->function->provenance != WH_CODE_USER || pool->category != WH_CATEGORY_LOCK)
        return loan;
    while (frame && (frame->function->provenance == WH_CODE_STDLIB ||
                     strncmp(frame->function->qualname, name, (size_t)(dot - name + 1)) == 0))
        frame = frame->caller;
    return frame && frame->function->provenance == WH_CODE_USER ? frame : loan;
}

/* The class whose constructor made it; in a package, the outermost that made it as a part. */
static char *owner_of(const struct wh_resource *lock)
{
    const struct wh_stack *frame = wh_past_library(lock->site), *owner = NULL;
    for (; frame && g_str_has_suffix(frame->function->qualname, ".__init__");
         frame = frame->caller) {
        if (owner && frame->function->provenance != WH_CODE_PACKAGE)
            break;
        owner = frame;
    }
    const char *name = owner ? owner->function->qualname : NULL;
    return name ? g_strndup(name, strlen(name) - strlen(".__init__")) : NULL;
}

char *wh_name_lender(const struct wh_resource *resource)
{
    g_autofree char *owner = resource->category == WH_CATEGORY_LOCK ? owner_of(resource) : NULL;
    if (!owner)
        return wh_name_resource(resource);
    /* A library's own frames can fill all that is kept of a stack. */
    const struct wh_function *maker = resource->site_frame->function;
    if (maker->provenance != WH_CODE_USER || maker->file[0] == '<')
        return g_strconcat("the ", owner, NULL);
    g_autofree char *place = wh_frame_place(resource->site_frame);
    return g_strdup_printf("the %s made at %s", owner, place);
}
