/* Joins the runs of each thread's loop, and places what kept it from listening. */
#include "analysis/model/closing/closing.h"

static bool is_beneath(const struct wh_stack *frame, const struct wh_stack *base)
{
    for (frame = frame->caller; frame; frame = frame->caller)
        if (frame == base)
            return true;
    return false;
}

/* A copy without the base and its callers. */
static const struct wh_stack *cut_at(struct wh_loop *loop, const struct wh_stack *stack,
                                     const struct wh_stack *base)
{
    const struct wh_stack *top = NULL, **link = &top;
    do {
        struct wh_stack *copy = g_memdup2(stack, sizeof *stack);
        g_ptr_array_add(loop->frames, copy);
        copy->caller = NULL;
        *link = copy;
        link = &copy->caller;
    } while ((stack = stack->caller) != base);
    return top;
}

static struct wh_callback_place place_of(struct wh_closing *closing, struct wh_loop *loop,
                                         uint32_t stack_id, uint32_t base_id)
{
    const struct wh_stack *stack = wh_stack_by_id(closing, stack_id);
    const struct wh_stack *base = wh_stack_by_id(closing, base_id);
    if (!stack)
        return (struct wh_callback_place){0};
    bool base_is_users = base && base->function->provenance == WH_CODE_USER;
    if (stack == base) {
        /* The user's call of a native loop is no callback. */
        bool is_in_place = base_is_users && !wh_line_equal(base, loop->stack);
        return (struct wh_callback_place){stack, is_in_place ? stack : NULL, is_in_place};
    }
    if (base && !is_beneath(stack, base))
        base = NULL;
    const struct wh_stack *entry = wh_stack_user_frame(stack);
    if (base_is_users && entry == base && !wh_line_equal(base, loop->stack))
        return (struct wh_callback_place){stack, entry, true};
    if (base && !is_beneath(entry, base)) {
        stack = cut_at(loop, stack, base);
        entry = wh_stack_user_frame(stack);
    }
    while (entry->caller && entry->caller != base &&
           entry->caller->function->provenance == WH_CODE_USER &&
           entry->function->provenance == WH_CODE_USER)
        entry = entry->caller;
    return (struct wh_callback_place){stack, entry, false};
}

static void add_callbacks(struct wh_closing *closing, struct wh_loop *loop,
                          const struct wh_loop_account *account,
                          const struct wh_callback_account *like)
{
    const struct wh_callback_event *first = like->longest;
    struct wh_long_callbacks callbacks = {
        .place = place_of(closing, loop, first->stack, first->base),
        .count = like->count,
        .time_ns = like->time_ns,
        .own_ns = like->own_ns,
        .serves = first->serves,
        .in_demand = like->in_demand,
        .turn = first->turn,
        .waits_before = first->waits,
        .waits_after = wh_minus(account->sum.all_waits, first->waits),
    };
    for (int i = 0; i < WH_CALLBACKS_KEPT && first[i].duration_ns; i++)
        callbacks.longest[i] = (struct wh_callback){
            wh_actor_by_id(closing, first[i].thread), wh_since_start(closing, first[i].start_ns),
            first[i].duration_ns, first[i].own_ns, first[i].open};
    g_array_append_val(loop->long_callbacks, callbacks);
}

static void add_run(struct wh_closing *closing, struct wh_loop *loop,
                    const struct wh_loop_account *account)
{
    const struct wh_loop_event *sum = &account->sum;
    loop->listens |= sum->listens;
    loop->turns += sum->turns;
    loop->waits += sum->waits;
    loop->listening_ns += sum->listening_ns;
    loop->deaf_ns += sum->deaf_ns;
    wh_histogram_merge(&loop->deafness, &account->deafness);
    WH_EACH (const struct wh_callback_account, like, account->callbacks)
        add_callbacks(closing, loop, account, like);

    if (sum->open_ns) {
        loop->open_ns = MAX(loop->open_ns, sum->open_ns);
        loop->deafness.longest_ns = MAX(loop->deafness.longest_ns, sum->open_ns);
        wh_histogram_add(&loop->deafness, wh_bucket_of(sum->open_ns), 1);
    }
    if (account->open.open) {
        uint64_t time_ns = wh_time_in_recording(closing->ledger, account, &account->open);
        uint64_t own_ns = wh_scale(account->open.own_ns, time_ns, account->open.duration_ns);
        add_callbacks(
            closing, loop, account,
            &(struct wh_callback_account){1, time_ns, own_ns, .longest = {account->open}});
    }
}

static struct wh_loop *loop_for(struct wh_closing *closing, GHashTable *by_key,
                                const struct wh_loop_event *event)
{
    const struct wh_stack *stack = wh_stack_by_id(closing, event->stack);
    char *key = g_strdup_printf("%u %p", event->thread, stack ? stack->function : NULL);
    struct wh_loop *loop = g_hash_table_lookup(by_key, key);
    if (!loop) {
        loop = wh_loop_new(wh_thread_by_id(closing, event->thread));
        loop->stack = stack;
        g_ptr_array_add(closing->process->loops, loop);
    }
    g_hash_table_insert(by_key, key, loop);
    return loop;
}

static void add_samples(struct wh_closing *closing, GHashTable *by_id)
{
    size_t at = 0;
    for (const struct wh_sum *sum; (sum = wh_sums_next(closing->ledger->sums, &at));) {
        const struct wh_sum_key *key = &sum->key;
        struct wh_loop *loop =
            key->type == WH_EVENT_loop_sample ? wh_by_id(by_id, key->other) : NULL;
        if (!loop || !key->thread)
            continue;
        struct wh_callback_place place = place_of(closing, loop, key->stack, key->other_stack);
        struct wh_loop_sample sample = {
            {.actor = wh_actor_by_id(closing, key->thread),
             .waits_for = wh_by_id(closing->resources, key->resource),
             .stack = place.stack,
             .state = key->state,
             .activity = key->activity,
             .count = sum->count,
             .time_ns = sum->time_ns},
            place,
            key->gave_up,
        };
        g_array_append_val(loop->samples, sample);
    }
}

static int heaviest_first(const void *first, const void *second)
{
    const struct wh_loop_sample *a = first, *b = second;
    return WH_COMPARE(b->tally.time_ns, a->tally.time_ns);
}

static int deafest_first(const void *first, const void *second)
{
    const struct wh_loop *a = *(void *const *)first, *b = *(void *const *)second;
    return WH_COMPARE(b->deaf_ns, a->deaf_ns);
}

void wh_close_loops(struct wh_closing *closing)
{
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) by_id = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) accounts = wh_in_order_of_ids(closing->ledger->loops);
    WH_EACH (const struct wh_loop_account, account, accounts)
        if (account->sum.proven)
            add_run(
                closing,
                wh_add_by_id(by_id, account->sum.loop, loop_for(closing, by_key, &account->sum)),
                account);
    if (g_hash_table_size(by_id))
        add_samples(closing, by_id);
    WH_EACH (struct wh_loop, loop, closing->process->loops) {
        wh_histogram_finish(&loop->deafness);
        g_array_sort(loop->samples, heaviest_first);
    }
    g_ptr_array_sort(closing->process->loops, deafest_first);
}
