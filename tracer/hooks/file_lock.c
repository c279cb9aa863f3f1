#include "tracer/hooks/file_lock.h"

#include "tracer/base/clock.h"
#include "tracer/base/memo.h"
#include "tracer/cpython/stacks.h"
#include "tracer/hooks/native.h"
#include "tracer/recorder/process.h"
#include "tracer/state/file_locks.h"
#include "tracer/state/instance.h"
#include "tracer/state/lifetime.h"
#include "tracer/state/retry.h"
#include "tracer/state/text.h"
#include "tracer/state/usage.h"
#include "tracer/state/wait.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

enum {
    /* Ranges of one site that are resources of their own. */
    MOST_RANGES = 64,
    KNOWN_FILES = 64,
};

/* A database locks several times for each query, so the answer is kept for a tick. */
static struct {
    struct wh_memo device, inode;
} known_files[KNOWN_FILES];

static bool identify(int descriptor, struct wh_file_range *range, bool afresh)
{
    __typeof__(*known_files) *known = &known_files[(unsigned)descriptor % KNOWN_FILES];
    uint64_t hash = wh_mix(wh_mix(1, (uint64_t)descriptor), wh_coarse_now());
    if (!afresh && wh_memo_get(&known->device, hash, &range->device) &&
        wh_memo_get(&known->inode, hash, &range->inode))
        return true;
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return false;
    wh_memo_set(&known->device, hash, range->device = status.st_dev);
    wh_memo_set(&known->inode, hash, range->inode = status.st_ino);
    return true;
}

/* The frame of Python's own fcntl module would tell nothing. */
static uint32_t stack_of(struct wh_live_thread *self, const void *caller, bool wanted)
{
    const struct link_map *library = wh_image_of(caller).map;
    bool is_python = wh_image_has(&wh_py.image, caller) ||
                     (library && strstr(library->l_name, "/lib-dynload/fcntl."));
    return wh_native_stack(self, is_python ? NULL : caller, wanted);
}

WH_OUT_OF_LINE static const char *path_of(int descriptor)
{
    char link[48], path[512];
    (void)snprintf(link, sizeof link, "/proc/thread-self/fd/%d", descriptor);
    ssize_t length = readlink(link, path, sizeof path - 1);
    path[length > 0 ? length : 0] = '\0';
    return length > 0 ? wh_text(path) : NULL;
}

WH_COLD static struct wh_live_resource *
resource_of(struct wh_live_thread *self, const struct wh_file_range *range, const void *caller)
{
    struct wh_resource_event definition = {.kind = range->kind,
                                           .name = wh_process.verbatim ? path_of(range->descriptor)
                                                                       : NULL,
                                           .site = stack_of(self, caller, true),
                                           .adopted = true};
    uint64_t key =
        wh_mix(wh_resource_key(range->kind, definition.site), (uintptr_t)definition.name);
    struct wh_live_resource *whole = wh_resource_get(key, &definition);
    if (!range->start)
        return whole;
    key = wh_mix(key, range->start);
    if (!wh_resource_find(key) && WH_ADD(whole->name_searches, 1) >= MOST_RANGES)
        return whole;
    char type[32];
    (void)snprintf(type, sizeof type, "byte %llu", (unsigned long long)range->start);
    definition.type = wh_text(type);
    return wh_resource_get(key, &definition);
}

static struct wh_instance *instance_of(struct wh_live_thread *self,
                                       const struct wh_file_range *range, const void *caller)
{
    const void *address = wh_file_range_address(range);
    return wh_instance_find(&self->actor, address, WH_BY_NATIVE_CALL)
               ?: wh_instance_add(&self->actor, address, WH_BY_NATIVE_CALL,
                                  resource_of(self, range, caller));
}

/* fclose() and dup2() close a file unseen, and its holder must not be blamed for another's hold. */
static void forget_closed(struct wh_live_thread *self, const struct wh_file_range *wanted)
{
    WH_EACH_FILE_LOCK (lock) {
        struct wh_file_range held = lock->range, now = held;
        if (!wh_file_lock_is_held(lock) || !wh_is_one_file(&held, wanted))
            continue;
        /* The kernel refuses nobody for a lock of their own. */
        bool is_own = held.start == wanted->start && held.is_exclusive &&
                      (held.is_of_description ? held.descriptor == wanted->descriptor
                                              : !wanted->is_of_description);
        if (is_own || !identify(held.descriptor, &now, true) || !wh_is_one_file(&held, &now))
            wh_file_locks_release(self, &held, 0);
    }
}

/* That of a lock by flock is in /proc alone, where the recorder looks. */
static void ask_for_holder(const struct wh_file_range *range, struct wh_live_resource *resource)
{
    struct flock query = {.l_type = range->is_exclusive ? F_WRLCK : F_RDLCK,
                          .l_start = (off_t)range->start,
                          .l_len =
                              range->end == UINT64_MAX ? 0 : (off_t)(range->end - range->start)};
    if (wh_libc.fcntl(range->descriptor, F_GETLK, &query) == 0 && query.l_type != F_UNLCK &&
        query.l_pid > 0)
        WH_STORE(resource->definition.holder_pid, (uint32_t)query.l_pid);
}

struct wh_awaited wh_await_file(struct wh_live_thread *self, const struct wh_file_range *range,
                                const void *caller)
{
    struct wh_instance *instance = instance_of(self, range, caller);
    if (!instance || !wh_wait_make_way(&self->actor, wh_now()))
        return (struct wh_awaited){0};
    wh_file_lock_wanted(self, range, instance);
    return (struct wh_awaited){.resource = instance->resource,
                               .instance = instance,
                               .stack = stack_of(self, caller, true),
                               .state = WH_LOCK_WAIT,
                               .blames = true,
                               .crosses_processes = !WH_LOAD(instance->owner)};
}

static void note_use(struct wh_thread_files *files, uint64_t inode)
{
    uint64_t moved = inode;
    for (size_t i = 0; i < WH_LENGTH(files->recent_inodes); i++) {
        uint64_t here = files->recent_inodes[i];
        files->recent_inodes[i] = moved;
        if ((moved = here) == inode)
            break;
    }
}

/* Once one loop has been seen, even the first sleep of the next is known to be a wait. */
static bool note_try(struct wh_live_thread *self, struct wh_instance *instance)
{
    const struct wh_refusal *last = &self->files.refusal;
    if (last->range.inode && !last->at_ns &&
        wh_file_range_address(&last->range) == instance->address &&
        wh_since(self->files.slept_until_ns, wh_now()) < WH_RETRY_GAP_NS)
        instance->resource->is_retried = true;
    return instance->resource->is_retried;
}

static void succeeded(struct wh_live_thread *self, const struct wh_file_call *call)
{
    WH_KEEP_ERRNO;
    WH_INSIDE;
    struct wh_file_range range = {.descriptor = call->descriptor};
    bool locks = call->describe(call, &range);
    if (!identify(call->descriptor, &range, false))
        return;
    wh_file_locks_release(self, &range, 0);
    struct wh_instance *instance = locks ? instance_of(self, &range, call->caller) : NULL;
    if (!instance)
        return;
    range.library = wh_image_of(call->caller).map;
    /* A library tries for its inner ranges in passing, and makes do without. */
    if (!range.start)
        note_try(self, instance);
    self->files.refusal.at_ns = self->files.refusal.range.inode = 0;
    note_use(&self->files, range.inode);
    wh_retry_succeeded(&self->actor, instance);
    wh_file_lock_taken(self, &range, instance, stack_of(self, call->caller, false));
}

/* Returns whether a wait has begun. */
static bool refused(struct wh_live_thread *self, const struct wh_file_call *call)
{
    WH_KEEP_ERRNO;
    WH_INSIDE;
    struct wh_file_range range = {.descriptor = call->descriptor,
                                  .library = wh_image_of(call->caller).map};
    if (!call->describe(call, &range) || !identify(call->descriptor, &range, true))
        return false;
    /* Linux lets go of a file's old lock before it tries for the new one. */
    if (range.kind == WH_KIND_FLOCK)
        wh_file_locks_release(self, &range, 0);
    forget_closed(self, &range);
    struct wh_instance *instance = instance_of(self, &range, call->caller);
    if (!instance)
        return false;
    if (range.kind == WH_KIND_RANGE_LOCK && wh_recording())
        ask_for_holder(&range, instance->resource);
    if (call->blocks) {
        struct wh_awaited awaited = wh_await_file(self, &range, call->caller);
        if (awaited.resource)
            wh_wait_begin(&self->actor, &self->actor.wait, &awaited, wh_now());
        return awaited.resource != NULL;
    }
    wh_usage(&self->actor, instance->resource, WH_OP_ACQUIRE)->failed_tries++;
    wh_retry_refused(&self->actor, instance);
    bool is_retrying = note_try(self, instance);
    self->files.refusal = (struct wh_refusal){range, wh_now(), self->gil.takes, is_retrying};
    return false;
}

int wh_file_call(const struct wh_file_call *call)
{
    struct wh_live_thread *self = wh_current_if_known();
    if (!self || !WH_LOAD(wh_tracing))
        return call->make(call, true);
    int errno_before = errno;
    int result = call->make(call, false);
    bool waits = result != 0 && (errno == EAGAIN || errno == EACCES) && refused(self, call);
    if (result != 0 && call->blocks) {
        errno = errno_before;
        result = call->make(call, true);
    }
    if (waits)
        wh_native_waited_unheld(result != 0);
    if (result == 0 && self == wh_current_if_known())
        succeeded(self, call);
    return result;
}

WH_OUT_OF_LINE static void closing(struct wh_live_thread *self, int descriptor)
{
    WH_KEEP_ERRNO;
    WH_INSIDE;
    /* A child of vfork() has this memory, and descriptors of its own. */
    for (struct wh_file_range range; wh_file_lock_by_descriptor(descriptor, &range) &&
                                     (uint32_t)getpid() == wh_process.origin.pid;) {
        range.start = 0;
        range.end = UINT64_MAX;
        wh_file_locks_release(self, &range, 0);
    }
}

WH_EXPORT int close(int descriptor)
{
    if (WH_UNLIKELY(WH_LOAD(wh_file_locks.used))) {
        wh_memo_set(&known_files[(unsigned)descriptor % KNOWN_FILES].inode, 0, 0);
        struct wh_live_thread *self = wh_current_if_known();
        if (self && WH_LOAD(wh_file_locks.held) && WH_LOAD(wh_tracing))
            closing(self, descriptor);
    }
    return WH_REAL(close)(descriptor);
}
