#include "outside/scene.h"

#include "outside/file_locks.h"
#include "outside/guards.h"
#include "outside/known.h"
#include "outside/mappings.h"
#include "outside/python/claims.h"
#include "outside/python/classes.h"
#include "outside/python/executors.h"
#include "outside/python/locks.h"
#include "outside/python/names.h"
#include "outside/python/waits.h"

enum {
    /* For the like instances at one stack, as when each task has an Event of its own. */
    MOST_NAME_SEARCHES = 128,
    MOST_WIDE_SEARCHES = 4,
    MOST_MAKERS = 64,
    MOST_PARTS = 10000,
    LONGEST_TIMED_CHAIN = 16,
};

struct claimant {
    const struct wh_far_actor *actor;
    const struct wh_claim *claim;
};

/* An instance, and who meets it. The look keeps it for the sake of its first member. */
struct meeting {
    struct wh_far_instance instance;
    const struct wh_far_actor *waiter, *holder;
    const struct wh_seen_stack *site; /* of its first wait, or else its first hold */
    GArray *claimants;                /* struct claimant */
    bool is_shown;
};

struct scene {
    struct wh_look *look;
    const struct wh_far_threads *threads;
    struct wh_surroundings *surroundings;
    bool is_thorough;
    GPtrArray *actors;   /* threads and tasks */
    GHashTable *tasks;   /* by object */
    GPtrArray *meetings; /* in the order in which they were met */
    GHashTable *by_address;
    GHashTable *queued; /* by future, its executor's meeting; NULL until it is needed */
};

void wh_surroundings_clear(struct wh_surroundings *surroundings)
{
    g_clear_pointer(&surroundings->mappings, g_array_unref);
    g_clear_pointer(&surroundings->file_locks, g_free);
    surroundings->has_claimed_files = false;
    surroundings->read_at = g_get_monotonic_time();
}

static struct meeting *find_meeting(const struct scene *scene, uint64_t address)
{
    return g_hash_table_lookup(scene->by_address, wh_far_address(address));
}

static struct meeting *meet(struct scene *scene, const struct wh_far_instance *instance)
{
    struct meeting *meeting = find_meeting(scene, instance->seen.address);
    if (!meeting) {
        meeting = g_new0(struct meeting, 1);
        meeting->instance = *instance;
        meeting->claimants = g_array_new(false, false, sizeof(struct claimant));
        g_ptr_array_add(scene->meetings, meeting);
        g_hash_table_insert(scene->by_address, (void *)wh_far_address(instance->seen.address),
                            meeting);
    }
    meeting->instance.wrapper = meeting->instance.wrapper ?: instance->wrapper;
    return meeting;
}

/* Waits and claims */

static bool is_for_work(enum wh_kind kind)
{
    return wh_kind_has(kind, WH_AWAITS_WORK) || wh_kind_has(kind, WH_HAS_WORKERS);
}

static bool may_be_claimed(const struct wh_far_instance *instance)
{
    return instance->seen.kind == WH_KIND_OBJECT_LOCK ||
           wh_far_lock_in(instance->object).seen.address;
}

static void ask_for_file_holder(struct scene *scene, struct wh_seen_instance *lock)
{
    char **all = &scene->surroundings->file_locks;
    if (!*all && !g_file_get_contents("/proc/locks", all, NULL, NULL))
        *all = g_strdup("");
    wh_find_file_holder(scene->threads->pid, lock, *all);
}

/* Returns whether any of them may have a holder that only frames tell. */
static bool meet_waits(struct scene *scene)
{
    bool needs_claims = false;
    WH_EACH_ACTOR_IN (actor, scene->actors) {
        if (!actor->awaited.seen.address)
            continue;
        if (wh_kind_has(actor->awaited.seen.kind, WH_BELONGS_TO_PROCESS))
            ask_for_file_holder(scene, &actor->awaited.seen);
        struct meeting *meeting = meet(scene, &actor->awaited);
        needs_claims = needs_claims || (!meeting->waiter && may_be_claimed(&meeting->instance));
        meeting->waiter = meeting->waiter ?: actor;
        meeting->site = meeting->waiter->seen.stack;
        meeting->is_shown = true;
        actor->shown->wait.instance = &meeting->instance.seen;
    }
    return needs_claims;
}

static void meet_claims(struct scene *scene, const struct wh_far_actor *actor)
{
    for (guint i = 0; i < actor->claims->len; i++) {
        struct claimant claimant = {actor, &g_array_index(actor->claims, struct wh_claim, i)};
        const struct wh_far_instance *instance = &claimant.claim->instance;
        if (scene->is_thorough || is_for_work(instance->seen.kind) ||
            find_meeting(scene, instance->seen.address))
            g_array_append_val(meet(scene, instance)->claimants, claimant);
    }
}

/* Holders */

static void hold(struct scene *scene, struct meeting *meeting, const struct wh_far_actor *holder,
                 const struct wh_claim *claim, enum wh_evidence evidence)
{
    struct wh_seen_hold added = {&meeting->instance.seen, holder->shown,
                                 claim ? claim->stack : NULL, evidence, claim && claim->in_with};
    g_array_append_val(scene->look->holds, added);
    meeting->holder = meeting->holder ?: holder;
    meeting->site = meeting->site ?: added.stack;
    meeting->is_shown = true;
}

static struct claimant claimant_at(const struct meeting *meeting, guint index)
{
    return g_array_index(meeting->claimants, struct claimant, index);
}

/* Of a lock that is taken again and again, the first. */
static const struct wh_claim *claim_by(const struct meeting *meeting,
                                       const struct wh_far_actor *thread)
{
    for (guint i = 0; i < meeting->claimants->len; i++) {
        struct claimant each = claimant_at(meeting, i);
        if ((each.actor == thread || each.actor->loop_thread == thread) && each.claim->basis)
            return each.claim;
    }
    return NULL;
}

static void hold_by_owner(struct scene *scene, struct meeting *meeting)
{
    struct wh_far_instance *instance = &meeting->instance;
    const struct wh_far_actor *owner =
        instance->owner ? wh_far_thread_with_ident(scene->threads, instance->owner)
                        : g_hash_table_lookup(scene->threads->by_inner_tid,
                                              GINT_TO_POINTER(instance->owner_tid));
    if (owner && owner->shown)
        hold(scene, meeting, owner, claim_by(meeting, owner), WH_OWNER_READ);
    /* Under gevent the owner is a greenlet. */
    bool is_an_object =
        wh_far_class((const PyObject *)wh_far_address(instance->owner)) != WH_FAR_NO_OBJECT;
    instance->seen.holder_has_ended = !owner && !instance->owner_may_be_absent && !is_an_object &&
                                      !is_for_work(instance->seen.kind);
}

/* Only one can have it, so where two have equal claims nothing is said. */
static void hold_by_best_claim(struct scene *scene, struct meeting *meeting)
{
    struct claimant best = {0};
    bool is_tied = false;
    for (guint i = 0; i < meeting->claimants->len; i++) {
        struct claimant each = claimant_at(meeting, i);
        enum wh_basis to_beat = best.claim ? best.claim->basis : WH_BASIS_SIGHT;
        if (each.claim->basis > to_beat) {
            best = each;
            is_tied = false;
        } else if (each.claim->basis == to_beat && each.actor != best.actor) {
            is_tied = true;
        }
    }
    if (best.claim && !is_tied)
        hold(scene, meeting, best.actor, best.claim, WH_OWNER_INFERRED);
}

static void hold_by_all_claims(struct scene *scene, struct meeting *meeting)
{
    for (guint i = 0; i < meeting->claimants->len; i++) {
        struct claimant each = claimant_at(meeting, i);
        if (each.claim->basis)
            hold(scene, meeting, each.actor, each.claim, WH_OWNER_INFERRED);
    }
}

static void find_lock_holders(struct scene *scene, struct meeting *meeting)
{
    struct wh_far_instance *instance = &meeting->instance;
    if (!wh_far_is_taken(instance))
        return;
    bool lends = wh_kind_has(instance->seen.kind, WH_MAY_LEND) || instance->semaphore ||
                 wh_kind_has(instance->seen.kind, WH_HAS_WORKERS);
    if (instance->owner || instance->owner_tid)
        hold_by_owner(scene, meeting);
    else if (lends)
        hold_by_all_claims(scene, meeting);
    else
        hold_by_best_claim(scene, meeting);
}

/* Work */

static const struct wh_far_actor *worker_on(const struct scene *scene, const PyObject *work)
{
    const struct meeting *future = find_meeting(scene, (uintptr_t)work);
    return g_hash_table_lookup(scene->tasks, work)
               ?: future && future->claimants->len ? claimant_at(future, 0).actor
                                                   : NULL;
}

static int stuckness(const struct wh_far_actor *actor)
{
    if (!actor || !actor->awaited.seen.address)
        return actor != NULL;
    return 2 + !actor->seen.wait.timed + (actor->seen.wait.state == WH_LOCK_WAIT);
}

/* Of the parts that all must finish, the one that is likeliest to keep the waiter longest. */
static const PyObject *telling_part(const struct scene *scene, const struct wh_far_instance *whole)
{
    const PyObject *best = (const PyObject *)wh_far_address(whole->seen.address);
    WH_EACH_FAR (part, wh_far_elements(whole->parts)) {
        if (part.index > MOST_PARTS)
            break;
        if (stuckness(worker_on(scene, part.value)) > stuckness(worker_on(scene, best)))
            best = part.value;
    }
    return best;
}

static const struct wh_far_actor *thread_ending_at(const struct scene *scene, uint64_t address)
{
    WH_EACH_ACTOR_IN (thread, scene->threads->actors)
        if (wh_far_ends_at(thread->object, wh_far_address(address)))
            return thread;
    return NULL;
}

static void find_worker(struct scene *scene, struct meeting *meeting)
{
    const struct wh_far_instance *instance = &meeting->instance;
    bool is_thread = instance->seen.kind == WH_KIND_THREAD;
    const struct wh_far_actor *worker = is_thread ? thread_ending_at(scene, instance->seen.address)
                                                  : worker_on(scene, telling_part(scene, instance));
    if (worker)
        hold(scene, meeting, worker, NULL,
             is_thread || worker->seen.task ? WH_OWNER_READ : WH_OWNER_INFERRED);
}

static struct meeting *executor_of(struct scene *scene, const struct meeting *future)
{
    const struct wh_far_actor *worker = future->holder;
    for (guint i = 0; worker && i < worker->claims->len; i++) {
        const struct wh_seen_instance *claimed =
            &g_array_index(worker->claims, struct wh_claim, i).instance.seen;
        if (wh_kind_has(claimed->kind, WH_HAS_WORKERS))
            return find_meeting(scene, claimed->address);
    }
    if (worker)
        return NULL;
    if (!scene->queued) {
        scene->queued = g_hash_table_new(NULL, NULL);
        for (guint i = 0; i < scene->meetings->len; i++) {
            struct meeting *executor = scene->meetings->pdata[i];
            if (wh_kind_has(executor->instance.seen.kind, WH_HAS_WORKERS))
                wh_far_list_queued(&executor->instance, scene->queued, executor);
        }
    }
    struct meeting *found = g_hash_table_lookup(scene->queued, future->instance.object);
    WH_EACH_FAR (part, wh_far_elements(future->instance.parts)) {
        if (found || part.index > MOST_PARTS)
            break;
        found = g_hash_table_lookup(scene->queued, part.value);
    }
    return found;
}

static const GArray *mappings_of(const struct scene *scene)
{
    GArray **mappings = &scene->surroundings->mappings;
    if (!*mappings)
        *mappings = wh_mappings_read(scene->threads->pid);
    return *mappings;
}

/* A preloaded tracer puts frames of its own between a waiter and its guard. */
static void find_initialiser(struct scene *scene, struct meeting *guard)
{
    const struct wh_far_actor *initialiser =
        scene->threads->has_tracer
            ? NULL
            : wh_find_initialiser(guard->waiter, scene->threads->actors, mappings_of(scene));
    if (initialiser)
        hold(scene, guard, initialiser, NULL, WH_OWNER_INFERRED);
}

static void find_holders(struct scene *scene, struct meeting *meeting)
{
    const struct wh_far_instance *instance = &meeting->instance;
    if (instance->seen.kind == WH_KIND_STATIC_GUARD)
        find_initialiser(scene, meeting);
    else if (!wh_kind_has(instance->seen.kind, WH_AWAITS_WORK) || instance->owner ||
             instance->owner_tid)
        find_lock_holders(scene, meeting);
    else if (meeting->waiter)
        find_worker(scene, meeting);
}

/* A timeout on a wait for a task cancels that task, and so whatever it waits for. */
static void pass_timeouts_on(const struct scene *scene)
{
    WH_EACH_ACTOR_IN (actor, scene->actors) {
        const struct wh_far_actor *waiter = actor;
        for (int left = LONGEST_TIMED_CHAIN; left && actor->seen.wait.timed && waiter; left--) {
            const struct meeting *joined = find_meeting(scene, waiter->awaited.seen.address);
            waiter = joined && joined->instance.seen.kind == WH_KIND_TASK ? joined->holder : NULL;
            if (waiter)
                waiter->shown->wait.timed = true;
        }
    }
}

/* What the look shows of an instance */

/* The main thread, and for a thorough look some others that are all at different stacks. */
static GPtrArray *likely_makers(const struct scene *scene)
{
    GPtrArray *makers = g_ptr_array_new();
    g_autoptr(GHashTable) stacks = g_hash_table_new(NULL, NULL);
    WH_EACH_ACTOR_IN (actor, scene->actors)
        if (makers->len < (scene->is_thorough ? MOST_MAKERS : 1) &&
            g_hash_table_add(stacks, (void *)actor->seen.stack))
            g_ptr_array_add(makers, actor);
    return makers;
}

static void give_name(struct meeting *meeting, const GPtrArray *makers, GHashTable *searches)
{
    struct wh_far_instance *instance = &meeting->instance;
    /* A future that nobody waits for is only its worker's present work. */
    if (instance->seen.name || !instance->object ||
        (!meeting->waiter && wh_kind_has(instance->seen.kind, WH_AWAITS_WORK)))
        return;
    uint64_t site = wh_mix(instance->seen.kind, (uintptr_t)meeting->site);
    void *key = (void *)wh_far_address(wh_mix(site, instance->seen.address));
    if (g_hash_table_lookup_extended(wh_known->names, key, NULL, (void **)&instance->seen.name))
        return;
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(searches, wh_far_address(site)));
    if (count >= MOST_NAME_SEARCHES)
        return;
    g_hash_table_insert(searches, (void *)wh_far_address(site), GUINT_TO_POINTER(count + 1));
    instance->seen.name = wh_far_name(instance, meeting->waiter, meeting->holder,
                                      count < MOST_WIDE_SEARCHES ? makers : NULL);
    g_hash_table_insert(wh_known->names, key, (void *)instance->seen.name);
}

/* A semaphore that processes share is known to all by the file that it is mapped from. */
static void give_file(const struct scene *scene, struct wh_far_instance *instance)
{
    if (scene->is_thorough && !wh_mapping_at(mappings_of(scene), (uintptr_t)instance->semaphore))
        g_clear_pointer(&scene->surroundings->mappings, g_array_unref);
    const struct wh_mapping *mapping =
        wh_mapping_at(mappings_of(scene), (uintptr_t)instance->semaphore);
    if (mapping && mapping->is_shared) {
        instance->seen.device = mapping->device;
        instance->seen.inode = mapping->inode;
    }
}

static void show_meetings(struct scene *scene)
{
    g_autoptr(GHashTable) searches = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) makers = likely_makers(scene);
    for (guint i = 0; i < scene->meetings->len; i++) {
        struct meeting *meeting = scene->meetings->pdata[i];
        g_array_unref(meeting->claimants);
        if (!meeting->is_shown) {
            g_free(meeting);
            continue;
        }
        if (meeting->instance.seen.kind == WH_KIND_FILE_LOCK)
            meeting->instance.seen.name =
                wh_far_stream_name(scene->threads->runtime, meeting->instance.object);
        else
            give_name(meeting, makers, searches);
        if (wh_kind_has(meeting->instance.seen.kind, WH_HAS_DEPTH))
            wh_far_measure(&meeting->instance);
        if (meeting->instance.semaphore)
            give_file(scene, &meeting->instance);
        g_ptr_array_add(scene->look->instances, meeting);
    }
}

void wh_compose_scene(struct wh_look *look, const struct wh_far_threads *threads, GPtrArray *tasks,
                      struct wh_surroundings *surroundings, bool is_thorough)
{
    g_autoptr(GPtrArray) actors = g_ptr_array_copy(threads->actors, NULL, NULL);
    g_autoptr(GPtrArray) meetings = g_ptr_array_new();
    g_autoptr(GHashTable) by_address = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) by_object = g_hash_table_new(NULL, NULL);
    struct scene scene = {look,      threads,  surroundings, is_thorough, actors,
                          by_object, meetings, by_address,   NULL};
    g_ptr_array_extend(actors, tasks, NULL, NULL);
    WH_EACH_ACTOR_IN (task, tasks)
        g_hash_table_insert(by_object, (void *)task->object, task);
    if (g_get_monotonic_time() - surroundings->read_at > G_USEC_PER_SEC)
        wh_surroundings_clear(surroundings);

    bool needs_locks = meet_waits(&scene);
    WH_EACH_ACTOR_IN (actor, actors)
        wh_find_claims(actor, is_thorough   ? WH_CLAIMING_IN_SIGHT
                              : needs_locks ? WH_CLAIMING_LOCKS
                                            : WH_CLAIMING_WORK);
    if (is_thorough && !surroundings->has_claimed_files)
        wh_claim_file_locks(threads->pid, threads->actors);
    surroundings->has_claimed_files |= is_thorough;
    WH_EACH_ACTOR_IN (actor, actors) {
        actor->shown->wait.timed = actor->seen.wait.timed;
        meet_claims(&scene, actor);
    }
    for (guint i = 0; i < meetings->len; i++)
        find_holders(&scene, meetings->pdata[i]);
    WH_EACH_ACTOR_IN (actor, actors) {
        struct meeting *executor =
            actor->awaited.seen.kind == WH_KIND_FUTURE
                ? executor_of(&scene, find_meeting(&scene, actor->awaited.seen.address))
                : NULL;
        actor->shown->wait.executor =
            executor && executor->is_shown ? &executor->instance.seen : NULL;
    }
    pass_timeouts_on(&scene);
    show_meetings(&scene);
    g_clear_pointer(&scene.queued, g_hash_table_unref);
}
