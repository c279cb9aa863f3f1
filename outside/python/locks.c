#include "outside/python/locks.h"

#include "outside/python/classes.h"

enum {
    WORD = sizeof(void *),
    RECURSIVE_SEMLOCK = 0,
    MOST_WRAPPERS = 4,
};

/* No header has these. They are what follows an object's own. */
struct rlock_body {
    uint64_t lock, owner;
};

struct semlock_body {
    const char *semaphore;
    uint64_t last_owner;
    int count, most, kind;
};

struct queue_body_before_3_13 {
    uint64_t lock, is_locked;
    const PyObject *list;
    size_t taken;
};

struct queue_body {
    uint64_t has_waiters, put_index, get_index;
    const char *ring;
    size_t room, count;
};

static struct semlock_body semlock_body(const PyObject *object)
{
    struct semlock_body body = {0};
    wh_far_read(wh_far_body(object), &body, sizeof body);
    return body;
}

static uint32_t count_in(const PyObject *object, const char *attribute)
{
    return (uint32_t)CLAMP(wh_far_integer(wh_far_attribute(object, attribute)), 0, INT32_MAX);
}

static struct wh_far_instance bounded(enum wh_kind kind, const PyObject *object, const char *bound)
{
    struct wh_far_instance instance = wh_far_instance_of(kind, object);
    instance.seen.capacity = count_in(object, bound);
    return instance;
}

static struct wh_far_instance semlock(const PyObject *object)
{
    struct semlock_body body = semlock_body(object);
    struct wh_far_instance instance =
        wh_far_instance_of(body.most == 1 ? WH_KIND_PROCESS_LOCK : WH_KIND_SEMAPHORE, object);
    instance.semaphore = body.semaphore;
    instance.seen.capacity = body.most > 1 && body.most < INT32_MAX ? (uint32_t)body.most : 0;
    return instance;
}

static struct wh_far_instance bare_lock(const PyObject *object)
{
    switch (wh_far_class(object)) {
    case WH_FAR_LOCK:
        return wh_far_instance_of(WH_KIND_LOCK, object);
    case WH_FAR_RLOCK:
        return wh_far_instance_of(WH_KIND_RLOCK, object);
    case WH_FAR_SEMLOCK:
        return semlock(object);
    case WH_FAR_SEMAPHORE:
        return bounded(WH_KIND_SEMAPHORE, object, "_initial_value");
    case WH_FAR_TASK_LOCK:
        return wh_far_instance_of(WH_KIND_TASK_LOCK, object);
    case WH_FAR_TASK_SEMAPHORE:
        return bounded(WH_KIND_TASK_SEMAPHORE, object, "_bound_value");
    default:
        return (struct wh_far_instance){0};
    }
}

static const PyObject *wrapped_by(const PyObject *object)
{
    switch (wh_far_class(object)) {
    case WH_FAR_CONDITION:
    case WH_FAR_PROCESS_CONDITION:
    case WH_FAR_TASK_CONDITION:
        return wh_far_attribute(object, "_lock");
    case WH_FAR_SEMLOCK_WRAPPER:
        return wh_far_attribute(object, "_semlock");
    case WH_FAR_PYTHON_RLOCK:
        return wh_far_attribute(object, "_block");
    default:
        return NULL;
    }
}

struct wh_far_instance wh_far_lock_in(const PyObject *object)
{
    const PyObject *core = object, *inner;
    for (int left = MOST_WRAPPERS; left && (inner = wrapped_by(core)); left--)
        core = inner;
    struct wh_far_instance lock = bare_lock(core);
    lock.wrapper = core == object ? NULL : object;
    return lock;
}

void wh_far_in_process_queue(struct wh_far_instance *lock, const PyObject *queue)
{
    lock->seen.kind = WH_KIND_PROCESS_QUEUE;
    lock->seen.type = "multiprocessing queue";
    lock->wrapper = queue;
}

struct wh_far_instance wh_far_queue(enum wh_kind kind, const PyObject *queue)
{
    return bounded(kind, queue, wh_kind_has(kind, WH_SUSPENDS) ? "_maxsize" : "maxsize");
}

void wh_far_measure(struct wh_far_instance *queue)
{
    enum wh_far_class class = wh_far_class(queue->object);
    if (class == WH_FAR_SIMPLE_QUEUE) {
        queue->seen.has_depth = true;
        wh_far_simple_queue_items(queue->object, &queue->seen.depth);
    } else if (class == WH_FAR_QUEUE || class == WH_FAR_TASK_QUEUE) {
        const PyObject *store =
            wh_far_attribute(queue->object, class == WH_FAR_QUEUE ? "queue" : "_queue");
        class = wh_far_class(store);
        queue->seen.has_depth = class == WH_FAR_DEQUE || class == WH_FAR_LIST;
        queue->seen.depth = queue->seen.has_depth ? (uint32_t)wh_far_elements(store).count : 0;
    }
}

/* A Lock has the address of a semaphore, or in later versions is a byte of flags. */
static bool is_locked(const PyObject *lock)
{
    uint64_t word = WH_FAR(uint64_t, wh_far_body(lock));
    return word > UINT16_MAX ? !WH_FAR(uint32_t, wh_far_address(word)) : word & 1;
}

static uint64_t owner_of_semlock(const PyObject *object)
{
    struct semlock_body body = semlock_body(object);
    /* The count goes astray where one process acquires it and another releases it. */
    bool is_own = body.count == 1 || (body.count > 1 && body.kind == RECURSIVE_SEMLOCK);
    return is_own && !WH_FAR(uint32_t, body.semaphore) ? body.last_owner : 0;
}

bool wh_far_is_taken(struct wh_far_instance *lock)
{
    const PyObject *object = lock->seen.kind == WH_KIND_OBJECT_LOCK ? NULL : lock->object;
    switch (wh_far_class(object)) {
    case WH_FAR_LOCK:
        return is_locked(object);
    case WH_FAR_RLOCK:
        return (lock->owner =
                    WH_FAR(uint64_t, wh_far_body(object) + offsetof(struct rlock_body, owner)));
    case WH_FAR_SEMLOCK:
        return semlock_body(object).most != 1 || (lock->owner = owner_of_semlock(object));
    case WH_FAR_TASK_LOCK:
        return wh_far_integer(wh_far_attribute(object, "_locked"));
    default:
        return true;
    }
}

/* The word of the object that is the address, or has it. */
static const char *field_for(const PyObject *object, const char *address)
{
    size_t size = wh_far_size(object);
    for (size_t offset = wh_py_layout.at.object_size; offset < size; offset += WORD) {
        const char *field = (const char *)object + offset;
        if ((uintptr_t)address - (uintptr_t)field < WORD || WH_FAR(char *, field) == address)
            return field;
    }
    return NULL;
}

bool wh_far_sleeps_in(const PyObject *object, const char *address)
{
    enum wh_far_class class = wh_far_class(object);
    return (class == WH_FAR_LOCK || class == WH_FAR_RLOCK || class == WH_FAR_SEMLOCK ||
            class == WH_FAR_SIMPLE_QUEUE || class == WH_FAR_BUFFERED_FILE) &&
           field_for(object, address);
}

struct wh_far_instance wh_far_primitive(const PyObject *object, const char *address)
{
    enum wh_far_class class = wh_far_class(object);
    if (class == WH_FAR_SIMPLE_QUEUE)
        return wh_far_instance_of(WH_KIND_SIMPLE_QUEUE, object);
    if (class != WH_FAR_BUFFERED_FILE)
        return bare_lock(object);
    /* It has its owner just after its lock. */
    struct wh_far_instance file = wh_far_instance_of(WH_KIND_FILE_LOCK, object);
    file.owner = WH_FAR(uint64_t, field_for(object, address) + WORD);
    return file;
}

struct wh_far_instance wh_far_mutex(const char *mutex)
{
    const PyObject *object = (const PyObject *)(mutex - wh_py_layout.at.object_mutex);
    if (WH_PY_HAS(object_mutex) && wh_far_class(object) != WH_FAR_NO_OBJECT) {
        struct wh_far_instance lock = wh_far_instance_of(WH_KIND_OBJECT_LOCK, object);
        lock.seen.address = (uintptr_t)mutex; /* the object may itself be a lock or a queue */
        return lock;
    }
    /* One that is recursive, as the lock of all imports is, has its owner in the next word. */
    return (struct wh_far_instance){
        .seen = {.kind = WH_KIND_INTERNAL_LOCK, .address = (uintptr_t)mutex},
        .owner = (uintptr_t)mutex % WORD ? 0 : WH_FAR(uint64_t, mutex + WORD),
        .owner_may_be_absent = true,
    };
}

struct wh_far_items wh_far_simple_queue_items(const PyObject *queue, uint32_t *depth)
{
    *depth = 0;
    if (wh_far_class(queue) != WH_FAR_SIMPLE_QUEUE)
        return (struct wh_far_items){0};
    if (wh_py_layout.minor >= 13) {
        struct queue_body body = {0};
        wh_far_read(wh_far_body(queue), &body, sizeof body);
        *depth = (uint32_t)wh_min(body.count, body.room);
        return (struct wh_far_items){.count = body.room, .values = body.ring, .value_stride = WORD};
    }
    struct queue_body_before_3_13 body = {0};
    wh_far_read(wh_far_body(queue), &body, sizeof body);
    struct wh_far_items items = wh_far_elements(body.list);
    *depth = (uint32_t)wh_since(body.taken, items.count);
    return items;
}
