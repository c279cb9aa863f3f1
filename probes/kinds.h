/*
 * What each kind of resource can do. The tracer and the analysis ask this table, and name a kind
 * only where they deal with that one primitive. Rows are appended: their order is in the format.
 */
#pragma once

enum wh_category {
    WH_CATEGORY_GIL, /* and stop-the-world */
    WH_CATEGORY_LOCK,
    WH_CATEGORY_QUEUE,
    WH_CATEGORY_SYNC,
};

enum wh_trait {
    WH_IS_HELD = 1 << 0,           /* each acquisition and release is seen, so it has an owner */
    WH_IS_NATIVE = 1 << 1,         /* C code uses it, by its address */
    WH_HAS_READERS = 1 << 2,       /* several can hold it at once */
    WH_ANYONE_RELEASES = 1 << 3,   /* so it may be a signal, and no lock */
    WH_CROSSES_PROCESSES = 1 << 4, /* who has it, or ends a wait for it, may be in another */
    WH_HAS_DEPTH = 1 << 5,         /* its items are counted in and out */
    WH_HAS_CAPACITY = 1 << 6,
    WH_MAY_LEND = 1 << 7,    /* what is taken from it may come back */
    WH_HAS_WORKERS = 1 << 8, /* its items wait for threads of its own */
    WH_HAS_INNER_LOCK = 1 << 9,
    WH_AWAITS_WORK = 1 << 10, /* a wait for it ends with the work of one actor, its holder */
    WH_IS_PAUSE = 1 << 11,    /* its holder stops all the others, and only their waits are seen */
    WH_BREAKS_CYCLES = 1 << 12,
    WH_IS_COMPOUND = 1 << 13, /* one object is several locks, which the trace defines apart */
    WH_NAMED_BY_PATH = 1 << 14,
    WH_BELONGS_TO_PROCESS = 1 << 15, /* it may be kept for life, and outlasts its thread */
    WH_HOLDS_CLIENTS = 1 << 16,      /* its items are connections, which the kernel queues */
    WH_SUSPENDS = 1 << 17,           /* a task waits for it, and its thread goes on */
};

#define WH_ON_A_FILE (WH_IS_HELD | WH_CROSSES_PROCESSES | WH_NAMED_BY_PATH | WH_BELONGS_TO_PROCESS)

// clang-format off

/* X(constant, label in the trace, category, the op by which it is taken or awaited, traits) */
#define WH_ENUM_kind(X) \
    X(WH_KIND_GIL,           gil,                GIL,   ACQUIRE, 0) \
    X(WH_KIND_WORLD,         stop_the_world,     GIL,   ACQUIRE, WH_IS_PAUSE) \
    X(WH_KIND_LOCK,          Lock,               LOCK,  ACQUIRE, WH_IS_HELD | WH_ANYONE_RELEASES) \
    X(WH_KIND_RLOCK,         RLock,              LOCK,  ACQUIRE, WH_IS_HELD) \
    X(WH_KIND_MUTEX,         mutex,              LOCK,  ACQUIRE, WH_IS_HELD | WH_IS_NATIVE) \
    X(WH_KIND_RWLOCK,        rwlock,             LOCK,  ACQUIRE, WH_IS_HELD | WH_IS_NATIVE | WH_HAS_READERS) \
    X(WH_KIND_OBJECT_LOCK,   object_lock,        LOCK,  ACQUIRE, 0) \
    X(WH_KIND_FILE_LOCK,     file_lock,          LOCK,  ACQUIRE, WH_NAMED_BY_PATH) \
    X(WH_KIND_IMPORT_LOCK,   import_lock,        LOCK,  ACQUIRE, WH_BREAKS_CYCLES) \
    X(WH_KIND_PROCESS_LOCK,  process_lock,       LOCK,  ACQUIRE, WH_IS_HELD | WH_ANYONE_RELEASES | WH_CROSSES_PROCESSES) \
    X(WH_KIND_INTERNAL_LOCK, internal_lock,      LOCK,  ACQUIRE, 0) \
    X(WH_KIND_QUEUE,         Queue,              QUEUE, GET,     WH_HAS_DEPTH | WH_HAS_CAPACITY | WH_MAY_LEND | WH_HAS_INNER_LOCK) \
    X(WH_KIND_SIMPLE_QUEUE,  SimpleQueue,        QUEUE, GET,     WH_HAS_DEPTH | WH_MAY_LEND) \
    X(WH_KIND_EXECUTOR,      ThreadPoolExecutor, QUEUE, GET,     WH_HAS_DEPTH | WH_HAS_CAPACITY | WH_HAS_WORKERS) \
    X(WH_KIND_PROCESS_QUEUE, process_queue,      QUEUE, GET,     WH_CROSSES_PROCESSES | WH_IS_COMPOUND) \
    X(WH_KIND_EVENT,         Event,              SYNC,  WAIT,    WH_HAS_INNER_LOCK) \
    X(WH_KIND_CONDITION,     Condition,          SYNC,  WAIT,    0) \
    X(WH_KIND_SEMAPHORE,     Semaphore,          SYNC,  ACQUIRE, WH_HAS_CAPACITY | WH_MAY_LEND | WH_HAS_INNER_LOCK) \
    X(WH_KIND_BARRIER,       Barrier,            SYNC,  WAIT,    WH_HAS_INNER_LOCK) \
    X(WH_KIND_FUTURE,        Future,             SYNC,  WAIT,    WH_AWAITS_WORK) \
    X(WH_KIND_THREAD,        Thread,             SYNC,  JOIN,    WH_AWAITS_WORK) \
    X(WH_KIND_NATIVE_SYNC,   native_sync,        SYNC,  WAIT,    WH_IS_NATIVE) \
    X(WH_KIND_MTX,           mtx_t,              LOCK,  ACQUIRE, WH_IS_HELD | WH_IS_NATIVE) \
    X(WH_KIND_STATIC_GUARD,  static_guard,       LOCK,  ACQUIRE, WH_IS_NATIVE) \
    X(WH_KIND_ONCE,          once,               LOCK,  ACQUIRE, WH_IS_NATIVE) \
    X(WH_KIND_FUTEX,         futex,              SYNC,  WAIT,    WH_IS_NATIVE) \
    X(WH_KIND_PI_FUTEX,      pi_futex,           LOCK,  ACQUIRE, WH_IS_NATIVE) \
    X(WH_KIND_FLOCK,         flock,              LOCK,  ACQUIRE, WH_ON_A_FILE) \
    X(WH_KIND_RANGE_LOCK,    range_lock,         LOCK,  ACQUIRE, WH_ON_A_FILE) \
    X(WH_KIND_FUTEX_LOCK,    futex_lock,         LOCK,  ACQUIRE, WH_IS_NATIVE) \
    X(WH_KIND_LISTENER,      listener,           QUEUE, GET,     WH_HOLDS_CLIENTS) \
    X(WH_KIND_TASK,          Task,               SYNC,  JOIN,    WH_SUSPENDS | WH_AWAITS_WORK) \
    X(WH_KIND_TASK_LOCK,     task_lock,          LOCK,  ACQUIRE, WH_SUSPENDS | WH_IS_HELD | WH_ANYONE_RELEASES) \
    X(WH_KIND_TASK_SEMAPHORE, task_semaphore,    SYNC,  ACQUIRE, WH_SUSPENDS | WH_HAS_CAPACITY | WH_MAY_LEND) \
    X(WH_KIND_TASK_QUEUE,    task_queue,         QUEUE, GET,     WH_SUSPENDS | WH_HAS_DEPTH | WH_HAS_CAPACITY | WH_MAY_LEND) \
    X(WH_KIND_TASK_EVENT,    task_event,         SYNC,  WAIT,    WH_SUSPENDS) \
    X(WH_KIND_TASK_FUTURE,   task_future,        SYNC,  WAIT,    WH_SUSPENDS | WH_AWAITS_WORK) \
    X(WH_KIND_TASK_OBJECT,   task_object,        SYNC,  WAIT,    WH_SUSPENDS | WH_MAY_LEND)

// clang-format on
