#include "tracer/state/retry.h"

#include "tracer/state/wait.h"

void wh_retry_lapse(struct wh_live_actor *actor, uint64_t before_ns)
{
    uint64_t woke_ns = WH_LOAD(actor->retry.woke_ns);
    if (!woke_ns || woke_ns >= before_ns)
        return;
    struct wh_retry retry = actor->retry;
    if (WH_REPLACE(actor->retry.woke_ns, &woke_ns, 0))
        wh_wait_conclude(&retry.wait, retry.is_in_vain);
}

void wh_retry_sleep(struct wh_live_actor *actor, const struct wh_awaited *awaited, bool is_afresh,
                    uint64_t now)
{
    const struct wh_wait *before = &actor->retry.wait;
    bool is_other = is_afresh || before->instance_id != awaited->instance->id;
    wh_retry_lapse(actor, is_other ? UINT64_MAX : wh_since(WH_RETRY_GAP_NS, now));
    wh_wait_begin(actor, &actor->wait, awaited, now);
    if (WH_SWAP(actor->retry.woke_ns, 0)) {
        actor->wait.usage->contentions--;
        actor->wait.earlier_ns = before->earlier_ns;
        WH_STORE(actor->wait.start_ns, before->start_ns);
    } else if (WH_LOAD(awaited->instance->owner) == actor->id) {
        actor->wait.usage->reentries++;
    }
}

void wh_retry_wake(struct wh_live_actor *actor, uint64_t now)
{
    if (!actor->wait.start_ns || actor->wait.for_intent || !actor->wait.awaited.instance)
        return;
    actor->retry.is_in_vain = WH_LOAD(actor->wait.awaited.instance->owner) != 0;
    actor->retry.wait = wh_wait_suspend(actor, now);
    WH_STORE(actor->retry.woke_ns, now);
}

void wh_retry_refused(struct wh_live_actor *actor, const struct wh_instance *instance)
{
    if (actor->retry.wait.instance_id == instance->id)
        actor->retry.is_in_vain = true;
}

void wh_retry_succeeded(struct wh_live_actor *actor, const struct wh_instance *instance)
{
    if (WH_LOAD(actor->retry.woke_ns) && actor->retry.wait.instance_id == instance->id) {
        actor->retry.is_in_vain = false;
        wh_retry_lapse(actor, UINT64_MAX);
    }
}
