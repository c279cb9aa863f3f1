#include "outside/python/claims.h"

#include "outside/python/blocks.h"
#include "outside/python/calls.h"
#include "outside/python/classes.h"
#include "outside/python/executors.h"
#include "outside/python/locks.h"

enum {
    MOST_CLAIMS = 1024,
    MOST_NESTING = 3, /* of managers in managers */
    MOST_IN_SIGHT = 64,
};

/* How an object came to be entered or acquired. */
struct approach {
    struct wh_far_actor *actor;
    const struct wh_seen_stack *stack;
    enum wh_basis basis;
    bool in_with;
    int nesting;
};

static void add(struct approach by, struct wh_far_instance lock)
{
    /* The frames of a task that runs are its thread's too, and each has its own sort of lock. */
    bool is_anothers = wh_kind_has(lock.seen.kind, WH_SUSPENDS)
                           ? !by.actor->seen.task
                           : by.actor->seen.task_activity == WH_DOING_COMPUTE;
    struct wh_claim claim = {lock, by.stack, by.basis, by.in_with};
    if (lock.seen.address && !is_anothers && by.actor->claims->len < MOST_CLAIMS)
        g_array_append_val(by.actor->claims, claim);
}

static void give_up(struct wh_far_actor *actor, const PyObject *object)
{
    const PyObject *lock = wh_far_lock_in(object).object;
    for (guint i = 0; lock && i < actor->claims->len; i++) {
        struct wh_claim *claim = &g_array_index(actor->claims, struct wh_claim, i);
        if (claim->instance.object == lock)
            claim->basis = WH_BASIS_SIGHT;
    }
}

static void claim_in_frame(struct approach by, const struct wh_far_frame *frame, bool has_returned);

/* A class of the program's own has a lock if the method that ends the hold releases one. */
static void claim_behind(struct approach by, const PyObject *wrapper)
{
    const PyObject *inner = by.in_with ? wh_far_released_by(wrapper, "__exit__") : wrapper;
    if (inner == wrapper)
        inner = wh_far_released_by(wrapper, "release");
    by.basis = MIN(by.basis, WH_BASIS_WRAPPER);
    add(by, wh_far_lock_in(inner));
}

// NOLINTBEGIN(misc-no-recursion): MOST_NESTING bounds it
static void claim_object(struct approach by, const PyObject *object)
{
    struct wh_far_instance lock = wh_far_lock_in(object);
    enum wh_far_class class = wh_far_class(object);
    if (lock.seen.address) {
        add(by, lock);
    } else if (class == WH_FAR_TIMEOUT) {
        by.actor->seen.wait.timed |=
            by.actor->seen.task && wh_far_class(wh_far_attribute(object, "_when")) != WH_FAR_NONE;
    } else if (by.nesting++ >= MOST_NESTING) {
        return;
    } else if (class == WH_FAR_GENERATOR_MANAGER) {
        g_autoptr(GArray) frames = wh_far_frames_new();
        if (by.stack)
            wh_far_generator_frames(wh_far_attribute(object, "gen"), by.stack, frames);
        if (frames->len)
            claim_in_frame(by, wh_far_frame(frames, 0), false);
    } else if (class == WH_FAR_EXIT_STACK) {
        WH_EACH_FAR (pair, wh_far_elements(wh_far_attribute(object, "_exit_callbacks")))
            claim_object(by, wh_far_bound_self(wh_far_tuple_item(pair.value, 1)));
    } else if (class == WH_FAR_OTHER) {
        claim_behind(by, object);
    }
}

static void claim_by_calls(struct approach by, const struct wh_far_frame *frame, bool has_returned)
{
    g_autoptr(GArray) grips = wh_far_grips(frame, has_returned);
    for (guint i = 0; i < grips->len; i++) {
        struct wh_far_grip grip = g_array_index(grips, struct wh_far_grip, i);
        bool is_taken = grip.grip == WH_GRIP_TAKEN;
        by.basis = is_taken ? WH_BASIS_CALL : WH_BASIS_SIGHT;
        by.stack = is_taken ? wh_far_stack_at(frame, grip.offset) : NULL;
        by.in_with = grip.is_with;
        if (grip.grip == WH_GRIP_LOOSENED)
            give_up(by.actor, grip.object);
        if (is_taken)
            claim_object(by, grip.object);
        else
            add(by, wh_far_lock_in(grip.object));
    }
}

static void claim_in_frame(struct approach by, const struct wh_far_frame *frame, bool has_returned)
{
    struct wh_far_block blocks[WH_MOST_BLOCKS];
    size_t count = wh_far_blocks(frame, blocks);
    for (size_t i = 0; i < count; i++)
        claim_object((struct approach){by.actor, wh_far_block_stack(frame, blocks[i]),
                                       WH_BASIS_WITH, true, by.nesting},
                     blocks[i].manager);

    bool is_threading = wh_far_frame_is(frame, "threading", NULL);
    /* The locks that these two acquire by calls are only their means to sleep. */
    if (has_returned ? !is_threading || strcmp(frame->function->name, "__enter__") == 0
                     : frame->names_locking && !is_threading && !strstr(frame->module, "importlib"))
        claim_by_calls(by, frame, has_returned);

    /* A Condition lets go of its lock while it is waited for. That of threads saves a state then.
     */
    const PyObject *self = strcmp(frame->function->name, "wait") == 0 ? wh_far_self(frame) : NULL;
    if (wh_far_lock_in(self).wrapper && (!is_threading || wh_far_variable(frame, "saved_state")))
        give_up(by.actor, self);
}
// NOLINTEND(misc-no-recursion)

/* A finalizer, a signal handler or another thread can cut in just inside a Condition's lock. */
static void claim_in_doorway(struct wh_far_actor *actor, const struct wh_far_frame *frame,
                             const struct wh_far_frame *callee)
{
    const PyObject *manager = wh_far_block_being_left(frame);
    if (wh_far_frame_is(frame, "threading", "__enter__") && !wh_far_is_library(callee))
        manager = wh_far_self(frame);
    struct wh_far_instance lock = wh_far_lock_in(manager);
    if (wh_kind_has(lock.seen.kind, WH_IS_HELD))
        add((struct approach){actor, frame->stack, WH_BASIS_DOORWAY, .in_with = true}, lock);
}

/* Up to MOST_IN_SIGHT of the frame's variables, and as many attributes of its self. */
static size_t values_in_sight(const struct wh_far_frame *frame, const PyObject **values)
{
    size_t count = wh_min(wh_far_local_count(frame->code), MOST_IN_SIGHT);
    for (size_t i = 0; i < count; i++)
        values[i] = wh_far_local(frame, i);
    WH_EACH_FAR (attribute, wh_far_attributes(wh_far_self(frame))) {
        if (count == 2UL * MOST_IN_SIGHT)
            break;
        values[count++] = attribute.value;
    }
    return count;
}

/* Another process may wait for one of multiprocessing's, which no wait here would lead to. */
static void claim_in_sight(struct wh_far_actor *actor, const struct wh_far_frame *frame)
{
    const PyObject *values[2 * MOST_IN_SIGHT];
    for (size_t i = 0, count = values_in_sight(frame, values); i < count; i++) {
        struct wh_far_instance lock = wh_far_lock_in(wh_far_bound_self(values[i]) ?: values[i]);
        if (lock.semaphore)
            add((struct approach){.actor = actor}, lock);
    }
}

/* A thread has let go of the objects' locks that it had when it last blocked. */
static void claim_critical_sections(struct wh_far_actor *thread)
{
    enum {
        IS_INACTIVE = 1,
        HAS_TWO_MUTEXES = 2,
    };
    uint64_t link = WH_FAR_FIELD(uint64_t, thread->state, thread_section);
    for (int left = MOST_NESTING; link && !(link & IS_INACTIVE) && left; left--) {
        const char *const *section = (const char *const *)wh_far_address(link & ~3ULL);
        for (int i = 1; i <= (link & HAS_TWO_MUTEXES ? 2 : 1); i++) {
            const char *mutex = WH_FAR(char *, section + i);
            add((struct approach){thread, .basis = WH_BASIS_CALL}, wh_far_mutex(mutex));
        }
        link = WH_FAR(uint64_t, section);
    }
}

void wh_find_claims(struct wh_far_actor *actor, enum wh_claiming claiming)
{
    if (actor->claiming >= claiming)
        return;
    actor->claiming = claiming;
    g_array_set_size(actor->claims, 0);
    wh_claim_work(actor);
    if (claiming >= WH_CLAIMING_LOCKS && WH_PY_HAS(thread_section))
        claim_critical_sections(actor);
    for (guint i = actor->frames->len; claiming >= WH_CLAIMING_LOCKS && i-- > 0;) {
        const struct wh_far_frame *frame = wh_far_frame(actor->frames, i);
        guint earlier = actor->claims->len;
        claim_in_frame((struct approach){.actor = actor}, frame,
                       !i && !actor->seen.task && actor->seen.state == WH_GIL_WAIT);
        if (i)
            claim_in_doorway(actor, frame, wh_far_frame(actor->frames, i - 1));
        if (claiming == WH_CLAIMING_IN_SIGHT)
            claim_in_sight(actor, frame);
        for (; earlier < actor->claims->len; earlier++) {
            struct wh_far_instance *lock =
                &g_array_index(actor->claims, struct wh_claim, earlier).instance;
            if (lock->semaphore && wh_far_frame_is(frame, "multiprocessing.queues", NULL))
                wh_far_in_process_queue(lock, wh_far_self(frame));
        }
    }
}

static int descriptor_of(const PyObject *file)
{
    if (wh_far_class(file) == WH_FAR_TEXT_FILE)
        file = WH_FAR(PyObject *, wh_far_field_of_class(file, WH_FAR_BUFFERED_FILE));
    if (wh_far_class(file) == WH_FAR_BUFFERED_FILE)
        file = WH_FAR(PyObject *, wh_far_body(file));
    return wh_far_class(file) == WH_FAR_RAW_FILE ? WH_FAR(int, wh_far_body(file)) : -1;
}

bool wh_has_file_in_sight(const struct wh_far_actor *actor, int descriptor)
{
    const PyObject *values[2 * MOST_IN_SIGHT];
    for (guint depth = 0; depth < actor->frames->len; depth++)
        for (size_t i = 0, count = values_in_sight(wh_far_frame(actor->frames, depth), values);
             i < count; i++)
            if (descriptor_of(values[i]) == descriptor)
                return true;
    return false;
}
