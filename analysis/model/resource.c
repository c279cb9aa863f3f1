#include "analysis/model/resource.h"

#include "analysis/model/each.h"
#include "analysis/model/numbers.h"

const struct wh_usage *wh_usage_by(const struct wh_resource *resource, const struct wh_actor *actor,
                                   enum wh_op op)
{
    WH_EACH (const struct wh_usage, usage, resource->usages)
        if (usage->actor == actor && usage->op == op)
            return usage;
    return NULL;
}

bool wh_lends(const struct wh_resource *resource)
{
    const struct wh_usage *taken = &resource->total[wh_borrow_op(resource)];
    return wh_is_lending(taken->acquisitions, taken->returns);
}

bool wh_is_signal(const struct wh_resource *resource)
{
    const struct wh_usage *taken = &resource->total[WH_OP_ACQUIRE];
    return taken->foreign_releases && 2 * taken->foreign_releases >= taken->acquisitions;
}

int wh_resource_compare(const void *a, const void *b)
{
    const struct wh_resource *first = *(struct wh_resource *const *)a;
    const struct wh_resource *second = *(struct wh_resource *const *)b;
    return WH_COMPARE(second->wait_ns, first->wait_ns)
               ?: WH_COMPARE(second->total[WH_OP_ACQUIRE].held_ns, first->total[WH_OP_ACQUIRE].held_ns)
               ?: WH_COMPARE(first->id, second->id);
}

int wh_queue_compare(const void *a, const void *b)
{
    const struct wh_resource *first = *(struct wh_resource *const *)a;
    const struct wh_resource *second = *(struct wh_resource *const *)b;
    uint64_t first_ns = first->total[WH_OP_PUT].wait_ns + first->queue.stay_ns;
    uint64_t second_ns = second->total[WH_OP_PUT].wait_ns + second->queue.stay_ns;
    return WH_COMPARE(second_ns, first_ns);
}
