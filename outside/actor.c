#include "outside/actor.h"

#include "outside/python/classes.h"
#include "outside/python/frames.h"

void wh_far_actor_init(struct wh_far_actor *actor)
{
    actor->frames = wh_far_frames_new();
    actor->claims = g_array_new(false, false, sizeof(struct wh_claim));
}

void wh_far_actor_clear(struct wh_far_actor *actor)
{
    g_array_unref(actor->frames);
    g_array_unref(actor->claims);
}

struct wh_far_instance wh_far_instance_of(enum wh_kind kind, const PyObject *object)
{
    const char *type = wh_far_class(object) == WH_FAR_LOCK ? "Lock"
                       : object                            ? wh_far_type_name(wh_far_type(object))
                                                           : NULL;
    return (struct wh_far_instance){{kind, (uintptr_t)object, .type = type}, .object = object};
}

void wh_far_actor_waits(struct wh_far_actor *actor, struct wh_far_instance instance, enum wh_op op)
{
    enum wh_category category = wh_kind_row(instance.seen.kind).category;
    actor->awaited = instance;
    actor->seen.wait.op = op;
    actor->seen.wait.state = op == WH_OP_GET || op == WH_OP_PUT                    ? WH_QUEUE_WAIT
                             : category == WH_CATEGORY_LOCK && op == WH_OP_ACQUIRE ? WH_LOCK_WAIT
                                                                                   : WH_SYNC_WAIT;
}
