#include "tracer/state/role.h"

#include "tracer/state/blame.h"

#include "tracer/state/text.h"
#include "tracer/state/usage.h"

#include <string.h>

enum {
    BUCKET_BITS = 10,
    MOST_WITH_NUMBERS = WH_MOST_ROLES / 4,
    MOST_WITH_NAMES = WH_MOST_ROLES / 2,
};

static const uint64_t LONG_UNUSED_NS = 10 * WH_SECOND;

struct wh_slab wh_roles = WH_SLAB(struct wh_live_role, WH_MOST_ROLES);
struct wh_slab wh_task_actors = WH_SLAB(struct wh_task_actor, WH_MOST_TASK_ACTORS);

static struct cds_hlist_head *buckets;
static uint32_t role_count, actor_count;

bool wh_roles_start(void)
{
    buckets = wh_reserve(sizeof *buckets << BUCKET_BITS);
    return buckets && wh_slab_reserve(&wh_roles) && wh_slab_reserve(&wh_task_actors);
}

static void advance(struct wh_live_role *role, uint64_t now)
{
    uint64_t passed = wh_since(role->changed_ns, now);
    role->changed_ns += passed;
    role->tally.life_ns += role->tally.alive * passed;
}

static uint64_t key_of(uint32_t thread, const char *name)
{
    uint64_t key = wh_mix(1, thread);
    for (size_t left = strlen(name), step; left; left -= step, name += step) {
        uint64_t word = 0;
        memcpy(&word, name, step = wh_min(left, sizeof word));
        key = wh_mix(key, word);
    }
    return key;
}

WH_COLD static struct wh_live_role *add_role(struct cds_hlist_head *bucket, uint64_t key,
                                             uint32_t thread, const char *name)
{
    struct wh_live_role *role = wh_slab_take(&wh_roles);
    if (!role)
        return NULL;
    *role = (struct wh_live_role){.bucket = bucket, .key = key, .thread = thread};
    wh_text_copy(role->name, sizeof role->name, name);
    CDS_INIT_LIST_HEAD(&role->vacant);
    cds_hlist_add_head(&role->link, bucket);
    WH_ADD(role_count, 1);
    WH_STORE(role->id, wh_new_actor_id());
    return role;
}

/* Adds the role only while there are fewer than `most`. */
static struct wh_live_role *join(uint32_t thread, const char *name, uint32_t most, uint64_t now)
{
    uint64_t key = key_of(thread, name);
    struct cds_hlist_head *bucket = &buckets[key >> (64 - BUCKET_BITS)];
    WH_GUARD(bucket);
    struct wh_live_role *role;
    cds_hlist_for_each_entry_2 (role, bucket, link)
        if (role->key == key)
            break;
    if (!role && (WH_LOAD(role_count) >= most || !(role = add_role(bucket, key, thread, name))))
        return NULL;
    advance(role, now);
    role->tally.started++;
    role->tally.most_alive = (uint32_t)wh_max(role->tally.most_alive, ++role->tally.alive);
    return role;
}

static bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

/* "request-12" gives "request-*", as reports fold such names. */
static void blur(char *pattern, const char *name)
{
    wh_text_copy(pattern, WH_ROLE_NAME_SIZE, name);
    char *end = pattern + strlen(pattern);
    while (end > pattern && !is_digit(end[-1]))
        end--;
    char *start = end;
    while (start > pattern && is_digit(start[-1]))
        start--;
    if (start < end) {
        *start = '*';
        memmove(start + 1, end, strlen(end) + 1);
    }
}

struct wh_live_role *wh_role_join(uint32_t thread, const char *name, const char *fallback,
                                  uint64_t now)
{
    struct wh_live_role *role = join(thread, name, MOST_WITH_NUMBERS, now);
    if (WH_LIKELY(role))
        return role;
    char pattern[WH_ROLE_NAME_SIZE];
    blur(pattern, name);
    return join(thread, pattern, MOST_WITH_NAMES, now)
               ?: join(thread, fallback ?: pattern, WH_MOST_ROLES, now);
}

void wh_role_leave(struct wh_live_role *role, uint64_t now)
{
    WH_GUARD(role->bucket);
    advance(role, now);
    role->tally.alive--;
    role->used_ns = now;
}

static struct wh_task_actor *longest_vacant(struct wh_live_role *role)
{
    if (cds_list_empty(&role->vacant))
        return NULL;
    struct wh_task_actor *first = cds_list_first_entry(&role->vacant, struct wh_task_actor, link);
    if (!first->abandoned || WH_LOAD(first->abandoned->owner) != first->actor.id)
        return first;
    /* Another task in its place would pass for the lock's holder. */
    cds_list_del(&first->link);
    cds_list_add_tail(&first->link, &role->vacant);
    return NULL;
}

WH_COLD static struct wh_task_actor *add_actor(struct wh_live_role *role, uint64_t since_ns)
{
    struct wh_task_actor *added =
        role->actors < WH_MOST_ACTORS_A_ROLE ? wh_slab_take(&wh_task_actors) : NULL;
    if (!added)
        return NULL;
    /* Most of an actor is caches that a task never uses, and those pages stay untouched. */
    memset(added, 0, offsetof(struct wh_task_actor, actor.loans));
    added->start_ns = since_ns;
    added->actor.id = wh_new_actor_id();
    CDS_INIT_LIST_HEAD(&added->link);
    role->actors++;
    WH_ADD(actor_count, 1);
    return added;
}

struct wh_task_actor *wh_role_lend(struct wh_live_role *role, uint32_t id,
                                   struct wh_live_task *task, uint64_t since_ns)
{
    struct cds_hlist_head *bucket = WH_LOAD(role->bucket);
    WH_GUARD(bucket);
    if (role->id != id)
        return NULL;
    struct wh_task_actor *lent = longest_vacant(role);
    if (!lent || lent->vacated_ns > since_ns)
        lent = add_actor(role, since_ns) ?: lent;
    if (!lent)
        return NULL;
    cds_list_del(&lent->link);
    lent->abandoned = NULL;
    WH_STORE(lent->task, task);
    WH_STORE(lent->role, id);
    return lent;
}

void wh_role_take_back(struct wh_live_role *role, struct wh_task_actor *actor, uint64_t now)
{
    WH_GUARD(role->bucket);
    WH_STORE(actor->vacated_ns, wh_max(now, actor->vacated_ns));
    WH_STORE(actor->task, NULL);
    cds_list_add_tail(&actor->link, &role->vacant);
}

struct wh_role_tally_event wh_role_collect(struct wh_live_role *role, uint64_t now)
{
    WH_GUARD(role->bucket);
    advance(role, now);
    struct wh_role_tally_event tally = role->tally;
    role->tally = (struct wh_role_tally_event){.alive = tally.alive, .most_alive = tally.alive};
    tally.role = role->id;
    tally.running_ns = WH_LOAD(role->running_ns) - role->seen_running_ns;
    role->seen_running_ns += tally.running_ns;
    return tally;
}

/* One that was vacated before then, and whose last figures have been sent. */
static struct wh_task_actor *withdraw_actor(struct wh_live_role *role, uint64_t before_ns)
{
    WH_GUARD(role->bucket);
    if (cds_list_empty(&role->vacant))
        return NULL;
    struct wh_task_actor *first = cds_list_first_entry(&role->vacant, struct wh_task_actor, link);
    if (first->vacated_ns >= before_ns)
        return NULL;
    cds_list_del(&first->link);
    role->actors--;
    return first;
}

static void free_role(struct wh_live_role *role, uint64_t before_ns)
{
    WH_GUARD(role->bucket);
    if (role->tally.alive || role->actors || role->used_ns >= before_ns)
        return;
    cds_hlist_del(&role->link);
    WH_STORE(role->id, 0);
    WH_ADD(role_count, -1);
    wh_slab_give(&wh_roles, role);
}

static bool is_alive(uint32_t id)
{
    static const struct wh_live_thread *last; /* roles mostly share a thread */
    if (last && last->id == id && WH_LOAD(last->phase) == WH_PHASE_LIVE)
        return true;
    WH_EACH_THREAD (thread) {
        if (thread->id == id && WH_LOAD(thread->phase) == WH_PHASE_LIVE) {
            last = thread;
            return true;
        }
    }
    return false;
}

void wh_roles_tidy(uint64_t now)
{
    bool is_crowded = WH_LOAD(actor_count) > WH_MOST_TASK_ACTORS * 3 / 4 ||
                      WH_LOAD(role_count) > WH_MOST_ROLES * 3 / 4;
    WH_EACH_ROLE (role) {
        if (!WH_LOAD(role->id))
            continue;
        uint64_t before_ns = !is_alive(role->thread) ? now
                             : is_crowded            ? wh_since(LONG_UNUSED_NS, now)
                                                     : 0;
        if (!before_ns)
            continue;
        for (struct wh_task_actor *unused; (unused = withdraw_actor(role, before_ns));) {
            WH_STORE(unused->role, 0);
            wh_usages_free(&unused->actor);
            WH_ADD(actor_count, -1);
            wh_slab_give(&wh_task_actors, unused);
        }
        free_role(role, before_ns);
    }
}

void wh_roles_forget(void)
{
    WH_EACH_TASK_ACTOR (each) {
        struct wh_live_actor *actor = &each->actor;
        if (!each->role)
            continue;
        if (actor->wait.start_ns && actor->wait.awaited.instance)
            wh_waiters_detach(actor->wait.awaited.instance);
        WH_EACH_HOLD (hold, actor)
            if (hold->instance->hold == hold)
                hold->instance->hold = NULL, hold->instance->owner = 0;
        wh_usages_free(actor);
    }
    /* The old records stay mapped, since the step that forked still points at its own. */
    wh_roles = (struct wh_slab)WH_SLAB(struct wh_live_role, WH_MOST_ROLES);
    wh_task_actors = (struct wh_slab)WH_SLAB(struct wh_task_actor, WH_MOST_TASK_ACTORS);
    role_count = actor_count = 0;
}
