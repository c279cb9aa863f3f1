#include "outside/native.h"

#include <linux/futex.h>
#include <pthread.h>

enum {
    MUTEX_HAS_WAITERS = 2,
    MOST_MUTEX_KIND = 1023,
    HIGHEST_TID = 1 << 22,
    RWLOCK_IS_WRITTEN = 3,        /* in its write phase, and write-locked */
    GUARD_HAS_WAITERS = 0x010100, /* libstdc++'s: pending, and waited for */
};

typedef __typeof__(((pthread_mutex_t *)0)->__data) mutex_fields;
typedef __typeof__(((pthread_rwlock_t *)0)->__data) rwlock_fields;

static struct wh_far_instance native(enum wh_kind kind, const char *address, pid_t owner)
{
    return (struct wh_far_instance){.seen = {.kind = kind, .address = (uintptr_t)address},
                                    .owner_tid = owner};
}

/* A futex has no type, so every field must fit. */
static struct wh_far_instance as_mutex(const char *futex, uint32_t expected, bool is_private)
{
    mutex_fields mutex;
    if ((uintptr_t)futex % 8 || !wh_far_read(futex, &mutex, sizeof mutex) || mutex.__owner < 0 ||
        mutex.__owner >= HIGHEST_TID || (unsigned)mutex.__kind > MOST_MUTEX_KIND ||
        !mutex.__nusers || mutex.__nusers >= HIGHEST_TID)
        return (struct wh_far_instance){0};
    bool is_plain = expected == MUTEX_HAS_WAITERS && !mutex.__list.__prev && !mutex.__list.__next &&
                    (!mutex.__count || mutex.__kind & PTHREAD_MUTEX_RECURSIVE);
    bool is_robust = expected == (FUTEX_WAITERS | (uint32_t)mutex.__owner) && mutex.__owner;
    if (!is_plain && !is_robust)
        return (struct wh_far_instance){0};
    struct wh_far_instance instance = native(WH_KIND_MUTEX, futex, mutex.__owner);
    instance.owner_may_be_absent = !is_private;
    return instance;
}

/* Readers sleep on one of its words, and writers on the next. Only a writer signs it. */
static struct wh_far_instance as_rwlock(const char *futex, GHashTable *threads)
{
    const size_t offsets[] = {offsetof(rwlock_fields, __wrphase_futex),
                              offsetof(rwlock_fields, __writers_futex)};
    for (size_t i = 0; i < WH_LENGTH(offsets); i++) {
        rwlock_fields lock;
        if ((uintptr_t)(futex - offsets[i]) % 8 == 0 &&
            wh_far_read(futex - offsets[i], &lock, sizeof lock) &&
            (lock.__readers & RWLOCK_IS_WRITTEN) == RWLOCK_IS_WRITTEN &&
            lock.__wrphase_futex <= 3 && lock.__writers_futex <= 3 && !lock.__pad3 &&
            !lock.__pad4 && g_hash_table_contains(threads, GINT_TO_POINTER(lock.__cur_writer)))
            return native(WH_KIND_RWLOCK, futex - offsets[i], lock.__cur_writer);
    }
    return (struct wh_far_instance){0};
}

static struct wh_far_instance recognise(const struct wh_kernel_call *call, GHashTable *threads)
{
    const char *futex = wh_far_address(call->arguments[0]);
    int operation = (int)call->arguments[1] & FUTEX_CMD_MASK;
    bool is_private = call->arguments[1] & FUTEX_PRIVATE_FLAG;
    uint32_t expected = (uint32_t)call->arguments[2], word = WH_FAR(uint32_t, futex);
    if (operation == FUTEX_LOCK_PI || operation == FUTEX_LOCK_PI2) {
        struct wh_far_instance instance =
            native(WH_KIND_PI_FUTEX, futex, (pid_t)(word & FUTEX_TID_MASK));
        instance.owner_may_be_absent = !is_private;
        return instance;
    }
    if (expected == GUARD_HAS_WAITERS && word == expected)
        return native(WH_KIND_STATIC_GUARD, futex, 0);

    /* pthread_join() sleeps on the thread's id, in its pthread struct. */
    const struct wh_far_actor *joined = g_hash_table_lookup(threads, GUINT_TO_POINTER(expected));
    if (joined && !is_private && word == expected &&
        (joined->ident ? (uintptr_t)futex - joined->ident < 4096 : expected > MUTEX_HAS_WAITERS))
        return native(WH_KIND_THREAD, futex, (pid_t)expected);
    /* With no timeout, only condition variables and the like sleep by the other operation. */
    bool may_be_mutex = operation == FUTEX_WAIT || call->arguments[3];
    struct wh_far_instance mutex =
        may_be_mutex ? as_mutex(futex, expected, is_private) : (struct wh_far_instance){0};
    return mutex.seen.address ? mutex : as_rwlock(futex, threads);
}

bool wh_find_native_wait(struct wh_far_actor *thread, const struct wh_kernel_call *futex,
                         GHashTable *threads)
{
    struct wh_far_instance instance = recognise(futex, threads);
    if (instance.seen.address)
        wh_far_actor_waits(thread, instance, wh_kind_row(instance.seen.kind).take);
    return instance.seen.address;
}
