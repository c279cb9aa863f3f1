#include "analysis/findings/purpose.h"

/* Of one actor. */
struct habit {
    const struct wh_stack *home; /* where it waited longest for work */
    uint64_t home_ns;
    uint64_t turns;            /* how often it was handed work by another thread */
    uint64_t serving_since_ns; /* when it first waited for a client */
    bool serves, was_started_for_client, is_in_the_way;
};

struct wh_habits {
    GHashTable *by_actor; /* struct habit */
    bool serves;
    bool main_awaits;     /* at the end, for a thread or a task */
    uint64_t awaiting_ns; /* the most that one actor waited for threads or tasks to finish */
};

static struct habit *habit_of(struct wh_habits *habits, const struct wh_actor *actor)
{
    if (!g_hash_table_contains(habits->by_actor, actor))
        g_hash_table_insert(habits->by_actor, (void *)actor, g_new0(struct habit, 1));
    return g_hash_table_lookup(habits->by_actor, actor);
}

static void note_home(struct habit *habit, const struct wh_stack *stack, uint64_t time_ns)
{
    if (time_ns > habit->home_ns) {
        habit->home = stack;
        habit->home_ns = time_ns;
    }
}

static void note_serving(struct wh_habits *habits, const struct wh_syscall_tally *tally)
{
    struct habit *habit = habit_of(habits, tally->actor);
    habit->serving_since_ns =
        habit->serves ? MIN(habit->serving_since_ns, tally->first_ns) : tally->first_ns;
    habit->serves = habits->serves = true;
    note_home(habit, tally->stack, tally->time_ns);
}

/* A Condition's wait is recorded on its lock. An Event is a signal, and brings no work. */
static bool may_bring_work(const struct wh_resource *resource, enum wh_op op)
{
    if (wh_lends(resource) || wh_has(resource, WH_IS_NATIVE))
        return false;
    return op == WH_OP_GET ||
           (op == WH_OP_WAIT && !(wh_kind_row(resource->kind).traits &
                                  (WH_HAS_INNER_LOCK | WH_AWAITS_WORK | WH_SUSPENDS)));
}

static bool awaits_work_of_others(const struct wh_resource *resource, const struct wh_stack *stack)
{
    static const char FUTURES[] = "/concurrent/futures/_base.py";
    return wh_has(resource, WH_AWAITS_WORK) || wh_library_frame(stack, FUTURES, "as_completed") ||
           wh_library_frame(stack, FUTURES, "wait");
}

static void note_resource(struct wh_habits *habits, const struct wh_resource *resource,
                          struct wh_times *awaiting)
{
    WH_EACH (const struct wh_tally, wait, resource->waits) {
        if (awaits_work_of_others(resource, wait->stack) || wait->op == WH_OP_JOIN)
            wh_times_add(awaiting, wait->actor, wh_is_task(wait->actor) ? 0 : wait->time_ns);
        else if (may_bring_work(resource, wait->op))
            note_home(habit_of(habits, wait->actor), wait->stack, wait->time_ns);
    }
    WH_EACH (const struct wh_usage, usage, resource->usages)
        if (usage->op == WH_OP_GET && may_bring_work(resource, usage->op))
            habit_of(habits, usage->actor)->turns += usage->acquisitions;
    WH_EACH (const struct wh_tally, hand_off, resource->hand_offs) {
        if (!hand_off->actor || !hand_off->waiter)
            continue;
        struct habit *waiter = habit_of(habits, hand_off->waiter);
        if (hand_off->op == WH_OP_WAIT && may_bring_work(resource, hand_off->op))
            waiter->turns += hand_off->count;
        if (hand_off->op == WH_OP_START && waiter->serves &&
            hand_off->actor->thread->start_ns > waiter->serving_since_ns)
            habit_of(habits, hand_off->actor)->was_started_for_client = true;
    }
}

struct wh_habits *wh_habits_of(const struct wh_process *process)
{
    struct wh_habits *habits = g_new0(struct wh_habits, 1);
    habits->by_actor = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    WH_EACH_IN (const struct wh_syscall_tally, tally, process->syscall_tallies)
        if (wh_awaits_clients(tally->syscall))
            note_serving(habits, tally);
    g_autoptr(wh_times) awaiting = wh_times_new();
    WH_EACH (const struct wh_resource, resource, process->resources)
        note_resource(habits, resource, awaiting);
    habits->awaiting_ns = wh_times_most(awaiting);
    WH_EACH_IN (const struct wh_open, wait, wh_final_moment(process)->waits) {
        if (wait->holder && wait->holder != wait->actor && wait->duration_ns >= WH_SPIKE_NS &&
            wait->resource->category == WH_CATEGORY_LOCK && wait->op == WH_OP_ACQUIRE)
            habit_of(habits, wait->holder)->is_in_the_way = true;
        habits->main_awaits |=
            wh_is_main(wait->actor) && awaits_work_of_others(wait->resource, wait->stack);
    }
    return habits;
}

void wh_habits_free(struct wh_habits *habits)
{
    g_hash_table_unref(habits->by_actor);
    g_free(habits);
}

static bool is_at_exit(const struct wh_stack *stack)
{
    return wh_library_frame(stack, "/threading.py", "_shutdown") ||
           wh_library_frame(stack, "/concurrent/futures/thread.py", "_python_exit");
}

static bool is_for_result(struct wh_waiting waiting)
{
    const struct wh_syscall *syscall = waiting.syscall;
    if (syscall)
        return syscall->action == WH_TO_CONNECT ||
               (syscall->action == WH_TO_WRITE && syscall->subject == WH_ON_OUTBOUND);
    /* To join a thread is also how a server's main thread idles. */
    if (wh_take_op(waiting.resource) == WH_OP_JOIN)
        return false;
    return waiting.op == WH_OP_PUT || waiting.op == WH_OP_JOIN ||
           awaits_work_of_others(waiting.resource, waiting.stack);
}

/* A program that catches SIGTERM is a service, whose threads end because they are told to. */
static bool was_job(const struct wh_habits *habits, const struct wh_actor *actor)
{
    const struct wh_process *process = actor->thread->process;
    if (process->catches_term)
        return false;
    if (wh_is_main(actor))
        return process->ending != WH_ENDING_UNSEEN;
    return actor->ended && 2 * habits->awaiting_ns >= actor->end_ns - actor->start_ns;
}

bool wh_is_job(const struct wh_habits *habits, const struct wh_actor *actor)
{
    const struct wh_thread *thread = actor->thread;
    bool is_awaited = wh_is_main(actor) || (habits->main_awaits && !thread->daemon);
    return was_job(habits, actor) || (is_awaited && !thread->process->catches_term);
}

bool wh_awaits_input(const struct wh_syscall *syscall)
{
    bool is_unasked = syscall->subject == WH_ON_OUTBOUND && !syscall->asked;
    return syscall->action != WH_TO_WRITE && syscall->action != WH_TO_CONNECT &&
           (wh_awaits_clients(syscall) || syscall->subject == WH_ON_TERMINAL || is_unasked);
}

enum wh_exchange wh_exchange_at(const struct wh_stack *stack)
{
    if (wh_library_frame(stack, "/http/client.py", "getresponse") ||
        wh_library_frame(stack, "/ssl.py", "do_handshake"))
        return WH_ASKS;
    stack = wh_past_library(stack);
    if (stack && stack->function->provenance == WH_CODE_USER)
        return WH_ASKS;
    /* The names are PEP 249's. */
    for (; stack && stack->function->provenance != WH_CODE_USER; stack = stack->caller)
        if (g_strv_contains((const char *[]){"execute", "executemany", "commit", NULL},
                            stack->function->name))
            return WH_QUERIES;
    return WH_MAY_SUBSCRIBE;
}

/* Such a call is no way to idle, even in a thread that has yet to show that it ever ends. */
static bool awaits_answer(const struct wh_habits *habits, struct wh_waiting waiting)
{
    enum wh_exchange exchange = waiting.syscall ? wh_exchange_at(waiting.stack) : WH_MAY_SUBSCRIBE;
    return exchange == WH_QUERIES ||
           (exchange == WH_ASKS && waiting.syscall->asked && waiting.syscall->subjects == 1 &&
            wh_is_job(habits, waiting.actor));
}

/* One turn proves nothing: it may have been an order to consume for ever. */
static bool takes_turns(const struct habit *habit)
{
    return habit->turns > 1;
}

bool wh_is_in_request(const struct wh_habits *habits, const struct wh_actor *actor)
{
    const struct habit *habit = g_hash_table_lookup(habits->by_actor, actor);
    /* To await slow work is how a task keeps its loop free. */
    return habit && !wh_is_task(actor) &&
           (habit->serves || habit->was_started_for_client ||
            (takes_turns(habit) && habits->serves));
}

bool wh_is_for_one_client(const struct wh_habits *habits, const struct wh_actor *actor)
{
    const struct habit *habit = g_hash_table_lookup(habits->by_actor, actor);
    return habit && habit->was_started_for_client;
}

enum wh_purpose wh_purpose_of(const struct wh_habits *habits, struct wh_waiting waiting)
{
    const struct habit *habit =
        g_hash_table_lookup(habits->by_actor, waiting.actor) ?: &(const struct habit){0};
    if (is_at_exit(waiting.stack))
        return WH_AT_EXIT;
    if (is_for_result(waiting))
        return WH_FOR_RESULT;
    if ((waiting.syscall && wh_awaits_clients(waiting.syscall)) ||
        (habit->home && habit->home == waiting.stack) ||
        (waiting.resource && wh_has(waiting.resource, WH_HAS_WORKERS)))
        return WH_IDLE;
    if (habit->is_in_the_way)
        return WH_HOLDING;
    if (wh_is_in_request(habits, waiting.actor))
        return WH_IN_REQUEST;
    if (takes_turns(habit))
        return WH_IN_TASK;
    return was_job(habits, waiting.actor) || awaits_answer(habits, waiting) ? WH_IN_JOB : WH_IDLE;
}
