#include "tracer/state/blame.h"

#include "tracer/base/clock.h"
#include "tracer/base/guard.h"
#include "tracer/state/batch.h"
#include "tracer/state/keeper.h"
#include "tracer/state/profile/timers.h"

/* These bound the work of a release. Further waiters are a crowd, and are charged for as one. */
enum {
    MOST_LISTED = 64,
    MOST_IN_A_CONVOY = 16,
};

/* The GIL's waiters are always listed, since its findings know their victims by blame alone. */
static bool has_room(const struct wh_instance *instance, uint64_t now)
{
    const struct wh_waiters *waiters = &instance->waiters;
    bool is_convoy = waiters->count >= MOST_IN_A_CONVOY && waiters->last_release.at_ns &&
                     instance->found_by != WH_BY_GIL &&
                     wh_since(waiters->last_release.at_ns, now) < WH_MILLISECOND && wh_recording();
    return waiters->count - waiters->crowd < MOST_LISTED && !is_convoy;
}

static void advance_crowd(struct wh_instance *instance, uint64_t now)
{
    uint64_t recording_since = WH_LOAD(wh_clock.recording_since_ns);
    if (instance->waiters.crowd_at_ns < recording_since) {
        instance->waiters.crowd_at_ns = recording_since;
        instance->waiters.crowd_ns = 0;
    }
    instance->waiters.crowd_ns +=
        instance->waiters.crowd * wh_since(instance->waiters.crowd_at_ns, now);
    instance->waiters.crowd_at_ns = wh_max(instance->waiters.crowd_at_ns, now);
}

void wh_waiters_join(struct wh_instance *instance, struct wh_wait *wait, uint64_t now)
{
    WH_GUARD(instance);
    if (WH_UNLIKELY(instance->waiters.is_closed || instance->id != wait->instance_id)) {
        wait->awaited.blames = false;
        return;
    }
    wait->listed = has_room(instance, now);
    instance->was_awaited = true;
    if (wait->listed) {
        cds_hlist_add_head(&wait->link, &instance->waiters.listed);
    } else {
        advance_crowd(instance, now);
        instance->waiters.crowd++;
    }
    WH_STORE(instance->waiters.count, instance->waiters.count + 1);
}

static void charge(struct wh_instance *instance, struct wh_wait *wait,
                   const struct wh_culprit *culprit, struct wh_hold *hold, uint64_t now)
{
    wait->blamed_until_ns = wh_max(wait->blamed_until_ns, WH_LOAD(wh_clock.recording_since_ns));
    uint64_t overlap = wh_since(wait->blamed_until_ns, now);
    if (culprit->sharers > 1)
        overlap = wh_min(overlap, wh_since(wh_max(wait->start_ns, culprit->held_since_ns), now) /
                                      culprit->sharers);
    wait->blamed_until_ns += overlap;
    if (!overlap || wait->actor == culprit->actor)
        return;

    struct wh_tally_key key = {
        .type = WH_EVENT_blame,
        .resource = wh_resource_id(instance->resource),
        .thread = culprit->actor,
        .other = wait->actor,
        .stack = culprit->stack,
        .cause = culprit->cause,
    };
    if (culprit->stall_ns &&
        wh_since(wh_max(wait->start_ns, culprit->held_since_ns), now) > culprit->stall_ns) {
        key.cause = WH_CAUSE_STALL;
        key.stack = culprit->stall_stack;
    }
    wh_tally(&key, culprit->releases, overlap);
    wh_timers_tally(wait, &key, overlap);

    if (hold) {
        if (overlap > hold->caused_ns / 2 || key.cause == WH_CAUSE_STALL)
            hold->cause = key.cause;
        hold->caused_ns += overlap;
    }
}

static void charge_crowd(struct wh_instance *instance, struct wh_culprit culprit,
                         struct wh_hold *hold, uint64_t now)
{
    advance_crowd(instance, now);
    uint64_t due = instance->waiters.crowd_ns;
    if (culprit.sharers > 1)
        due = wh_min(due, instance->waiters.crowd * wh_since(culprit.held_since_ns, now)) /
              culprit.sharers;
    culprit.sharers = 0;
    instance->waiters.crowd_ns -= due;
    /* One stand-in, whose charge is the sum of theirs, however far back that reaches. */
    struct wh_wait crowd = {.start_ns = now + due, .blamed_until_ns = now};
    charge(instance, &crowd, &culprit, hold, now + due);
}

WH_OUT_OF_LINE void wh_blame(struct wh_instance *instance, const struct wh_culprit *culprit,
                             struct wh_hold *hold, uint64_t now)
{
    if (!wh_recording())
        return;
    struct wh_wait *wait;
    cds_hlist_for_each_entry_2 (wait, &instance->waiters.listed, link)
        charge(instance, wait, culprit, hold, now);
    if (WH_UNLIKELY(instance->waiters.crowd || instance->waiters.crowd_ns))
        charge_crowd(instance, *culprit, hold, now);
}

/* A release that came before this wait was among the waiters left no note. */
static struct wh_waker last_release(const struct wh_instance *instance, const struct wh_wait *wait,
                                    uint64_t now)
{
    if (instance->waiters.last_release.at_ns >= wait->start_ns &&
        instance->waiters.last_release.actor != wait->actor)
        return instance->waiters.last_release;
    bool is_known =
        instance->last_owner != wait->actor && !wh_instance_has(instance, WH_HAS_READERS);
    return is_known && instance->last_owner
               ? (struct wh_waker){.actor = instance->last_owner, .at_ns = now}
               : (struct wh_waker){0};
}

void wh_waiters_leave(struct wh_instance *instance, struct wh_wait *wait, uint64_t now)
{
    WH_GUARD(instance);
    if (instance->id != wait->instance_id || !instance->waiters.count)
        return;
    if (!wait->waker.actor)
        wait->waker = last_release(instance, wait, now);
    struct wh_culprit owner = {.actor = wh_recording() ? WH_LOAD(instance->owner) : 0,
                               .stack = instance->owner_stack};
    owner.actor = wh_keeper_or(WH_LOAD(instance->hold), owner.actor);
    if (wait->listed) {
        cds_hlist_del(&wait->link);
        if (owner.actor)
            charge(instance, wait, &owner, NULL, now);
    } else {
        advance_crowd(instance, now);
        if (owner.actor)
            charge_crowd(instance, owner, NULL, now);
        instance->waiters.crowd--;
    }
    WH_STORE(instance->waiters.count, instance->waiters.count - 1);
    if (!instance->waiters.count)
        instance->waiters.crowd_ns = 0;
}

void wh_waiters_close(struct wh_instance *instance)
{
    WH_GUARD(instance);
    instance->waiters.is_closed = true;
}

void wh_waiters_detach(struct wh_instance *instance)
{
    WH_GUARD(instance);
    CDS_INIT_HLIST_HEAD(&instance->waiters.listed);
    instance->waiters.crowd = 0;
    instance->waiters.crowd_ns = 0;
    WH_STORE(instance->waiters.count, 0);
}
