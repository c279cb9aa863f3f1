/* A thread or a task as it is being read, with the addresses that a look does not keep. */
#pragma once

#include "outside/look.h"
#include "outside/memory.h"

struct wh_far_instance {
    struct wh_seen_instance seen; /* its address is 0 for none */
    const PyObject *object;
    const PyObject *wrapper; /* the queue, condition or the like round it, if that is known */
    const PyObject *parts;   /* a container of the futures or tasks that all must finish */
    const char *semaphore;   /* of one that processes share */
    /* Whom it names as its owner, if it does: by pthread_t, or by the process's own thread id. */
    uint64_t owner;
    pid_t owner_tid;
    bool owner_may_be_absent; /* with no fault, as when that is in another process */
};

/* Why an actor's frames suggest that it has an instance. The later ones weigh more. */
enum wh_basis {
    WH_BASIS_SIGHT,   /* none at all, unless the instance names that actor */
    WH_BASIS_DOORWAY, /* it is entering or leaving a `with` block */
    WH_BASIS_WRAPPER,
    WH_BASIS_CALL,
    WH_BASIS_WITH,
};

struct wh_claim {
    struct wh_far_instance instance;
    const struct wh_seen_stack *stack;
    enum wh_basis basis;
    bool in_with;
};

/* How far an actor's frames have been searched for claims. Each includes those before it. */
enum wh_claiming {
    WH_CLAIMING_NOTHING,
    WH_CLAIMING_WORK,
    WH_CLAIMING_LOCKS,
    WH_CLAIMING_IN_SIGHT, /* also the locks that it may be named the owner of */
};

struct wh_far_actor {
    struct wh_seen_actor seen;
    struct wh_seen_actor *shown;                 /* its copy in the look that is being made */
    uint64_t ident;                              /* a thread's pthread_t */
    const void *state;                           /* and its thread state, or NULL */
    const PyObject *object;                      /* its Thread or Task */
    const struct wh_far_actor *loop_thread;      /* of a task */
    const char *stack_pointer, *program_counter; /* of a thread that sleeps; else NULL */
    GArray *frames;
    struct wh_far_instance awaited;
    GArray *claims; /* struct wh_claim */
    enum wh_claiming claiming;
};

#define WH_EACH_ACTOR_IN(actor, array)                                                        \
    for (struct wh_far_actor **actor##_at = (struct wh_far_actor **)(array)->pdata, *(actor); \
         actor##_at && actor##_at < (struct wh_far_actor **)(array)->pdata + (array)->len &&  \
         ((actor) = *actor##_at);                                                             \
         actor##_at++)

void wh_far_actor_init(struct wh_far_actor *actor);
void wh_far_actor_clear(struct wh_far_actor *actor);

/* An instance that is known by its object. */
struct wh_far_instance wh_far_instance_of(enum wh_kind kind, const PyObject *object);
/* The state follows from the instance's kind and the op. */
void wh_far_actor_waits(struct wh_far_actor *actor, struct wh_far_instance instance, enum wh_op op);
