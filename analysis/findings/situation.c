#include "analysis/findings/situation.h"

#include "analysis/findings/dependencies.h"
#include "analysis/findings/findings.h"
#include "analysis/findings/rule.h"
#include "analysis/model/shared.h"

static void add_holders_in(GArray *holders, const struct wh_process *process, uint32_t instance)
{
    /* One that has ended may have let go since it was last seen. */
    if (!process->positions->len)
        return;
    WH_EACH_IN (const struct wh_open, hold, wh_final_moment(process)->holds)
        if (hold->instance == instance)
            g_array_append_vals(
                holders,
                &(struct wh_known_holder){hold->actor, hold->stack, hold->inferred, hold->loan}, 1);
}

static void find_holders(GArray *holders, const struct wh_open *wait)
{
    const struct wh_resource *resource = wait->resource;
    const struct wh_shared *shared = wh_shared_of(resource->process, wait->instance);
    if (wait->holder) {
        g_array_append_vals(
            holders,
            &(struct wh_known_holder){wait->holder, wait->holder_stack, .inferred = wait->inferred},
            1);
    } else if (wait->op == WH_OP_WAIT) {
        return;
    } else if (shared) {
        WH_EACH_IN (const struct wh_copy, copy, shared->copies)
            add_holders_in(holders, copy->resource->process, copy->instance);
    } else if (wh_has(resource, WH_MAY_LEND) || wh_awaits_lock(wait)) {
        add_holders_in(holders, resource->process, wait->instance);
    }
    if (!holders->len && resource->taker && !resource->had_other_takers)
        g_array_append_vals(holders, &(struct wh_known_holder){.actor = &resource->taker->actor},
                            1);
}

char *wh_name_instance(const struct wh_open *open)
{
    char *name = wh_name_resource(open->resource);
    if (open->resource->category == WH_CATEGORY_LOCK && open->resource->instances > 1)
        wh_append(&name, " #%u", open->instance);
    return name;
}

static char *describe_wait(const struct wh_open *wait)
{
    const struct wh_resource *resource = wait->resource;
    if (wh_take_op(resource) == WH_OP_JOIN)
        return g_strdup_printf("waits for %s to end", wait->holder ? wait->holder->name
                                                      : wh_has(resource, WH_SUSPENDS) ? "tasks"
                                                                                      : "threads");
    g_autofree char *name = wh_name_instance(wait);
    if (wh_awaits_lock(wait))
        return g_strconcat("waits for ", name, NULL);
    if (resource->kind == WH_KIND_CONDITION)
        return g_strdup_printf("waits to be notified on %s", name);
    if (wh_has(resource, WH_HAS_WORKERS))
        return g_strdup_printf("waits for work from %s", name);
    if (wh_awaits_inner_lock(resource, wait->stack))
        return g_strdup_printf("waits for the lock of %s", name);
    g_autofree char *awaited = wh_name_awaited(resource, wait->op);
    return g_strconcat("waits for ", awaited, NULL);
}

static const char *describe_activity(const struct wh_position *position)
{
    static const char *const of_thread[WH_COUNT_OF(activity)] = {
        [WH_DOING_COMPUTE] = "running", [WH_DOING_SLEEP] = "sleeping", [WH_DOING_IO] = "doing I/O"};
    static const char *const of_task[WH_COUNT_OF(activity)] = {[WH_DOING_COMPUTE] = "running",
                                                               [WH_DOING_SLEEP] = "sleeping",
                                                               [WH_DOING_IO] = "awaits I/O"};
    return wh_is_task(position->actor) ? of_task[position->activity] ?: "suspended"
                                       : of_thread[position->activity] ?: "blocked in native code";
}

static char *describe_call(const struct wh_open_syscall *call)
{
    const struct wh_syscall *syscall = call->syscall;
    WH_EACH (const struct wh_loop, loop, call->actor->thread->process->loops)
        if (&loop->thread->actor == call->actor && loop->stack == call->stack &&
            syscall->activity == WH_DOING_IO && !loop->open_ns)
            return g_strconcat("its event loop waits for something to do",
                               syscall->subject == WH_ON_LISTENER ? ", and listens on " : NULL,
                               *syscall->address ? syscall->address : "a socket", NULL);
    return g_strdup(syscall->words);
}

static void clear_situation(void *pointer)
{
    struct wh_situation *situation = pointer;
    g_free(situation->words);
    g_array_unref(situation->holders);
    g_ptr_array_unref(situation->holds);
}

static void read_moment(const struct wh_moment *moment, GHashTable *by_actor)
{
    WH_EACH_IN (const struct wh_open, wait, moment->waits) {
        struct wh_situation *situation = g_hash_table_lookup(by_actor, wait->actor);
        if (!situation || situation->wait)
            continue;
        situation->wait = wait;
        situation->words = describe_wait(wait);
        situation->seen_ns = wait->keyframes > 1 ? wait->duration_ns : 0;
        find_holders(situation->holders, wait);
        situation->lacks_holder =
            !situation->holders->len &&
            (wh_awaits_lock(wait) || wh_awaits_inner_lock(wait->resource, wait->stack));
    }
    WH_EACH_IN (const struct wh_open_syscall, call, moment->syscalls) {
        struct wh_situation *situation = g_hash_table_lookup(by_actor, call->actor);
        if (!situation || situation->words)
            continue;
        situation->words = describe_call(call);
        situation->seen_ns = call->duration_ns >= WH_SPIKE_NS ? call->duration_ns : 0;
    }
    WH_EACH_IN (struct wh_open, hold, moment->holds) {
        struct wh_situation *situation = g_hash_table_lookup(by_actor, hold->actor);
        if (situation && wh_is_gil(hold->resource))
            situation->has_gil = true;
        else if (situation)
            g_ptr_array_add(situation->holds, hold);
    }
}

static int by_thread(const void *first, const void *second)
{
    const struct wh_actor *a = ((const struct wh_situation *)first)->position->actor;
    const struct wh_actor *b = ((const struct wh_situation *)second)->position->actor;
    return WH_COMPARE(a->thread->id, b->thread->id) ?: WH_COMPARE(a->id, b->id);
}

GArray *wh_situations_of(const struct wh_process *process)
{
    GArray *situations = WH_ARRAY_OF(struct wh_situation);
    g_array_set_clear_func(situations, clear_situation);
    WH_EACH_IN (const struct wh_position, position, process->positions)
        g_array_append_vals(situations,
                            &(struct wh_situation){position,
                                                   .holders = WH_ARRAY_OF(struct wh_known_holder),
                                                   g_ptr_array_new()},
                            1);
    g_array_sort(situations, by_thread);
    g_autoptr(GHashTable) by_actor = g_hash_table_new(NULL, NULL);
    WH_EACH_IN (struct wh_situation, situation, situations)
        g_hash_table_insert(by_actor, situation->position->actor, situation);
    read_moment(wh_final_moment(process), by_actor);
    WH_EACH_IN (struct wh_situation, situation, situations)
        situation->words = situation->words ?: g_strdup(describe_activity(situation->position));
    return situations;
}

void wh_keep_lasting_findings(GPtrArray *findings)
{
    for (guint i = findings->len; i-- > 0;) {
        const struct wh_finding *finding = findings->pdata[i];
        uint64_t watched_ns = finding->process->end_ns - finding->process->start_ns;
        bool stood = finding->worst.unfinished && finding->worst.duration_ns >= watched_ns / 4 * 3;
        if (!wh_is_hang(finding->kind) && !stood)
            g_ptr_array_remove_index(findings, i);
    }
}
