/* Which files the locks are on, and which other processes have them. */
#include "tracer/state/file_locks.h"
#include "tracer/base/clock.h"
#include "tracer/recorder/emit.h"
#include "tracer/recorder/kernel.h"
#include "tracer/recorder/keyframe.h"
#include "tracer/recorder/open.h"
#include "tracer/state/retry.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

/* Reading /proc/locks holds up every lock on the machine for a moment. */
static const uint64_t BETWEEN_READINGS_NS = WH_SECOND;
static const uint64_t WORTH_A_READING_NS = 20 * WH_MILLISECOND;

/* It comes a page at a time. */
static void read_locks(char *text, size_t size)
{
    int descriptor = open("/proc/locks", O_RDONLY | O_CLOEXEC);
    size_t length = 0;
    for (ssize_t more;
         descriptor >= 0 && (more = read(descriptor, text + length, size - 1 - length)) > 0;)
        length += (size_t)more;
    text[length] = '\0';
    if (descriptor >= 0)
        close(descriptor);
}

/* "1: FLOCK  ADVISORY  WRITE 4711 fe:01:1234 0 EOF", where a waiter has "->" before its type. */
static uint32_t flock_holder(char *locks, const struct wh_file_range *range)
{
    uint32_t found = 0;
    for (char *at = locks; (at = strstr(at, ": FLOCK "));) {
        at += strcspn(at, "-0123456789");
        long pid = strtol(at, &at, 10);
        unsigned long major = strtoul(at, &at, 16);
        unsigned long minor = *at == ':' ? strtoul(at + 1, &at, 16) : 0;
        uint64_t inode = *at == ':' ? strtoull(at + 1, &at, 10) : 0;
        if (inode == range->inode && makedev(major, minor) == range->device && pid > 0)
            found = (uint32_t)pid;
    }
    return found;
}

static void find_holder(const struct wh_live_thread *thread, uint64_t now)
{
    static char locks[64 << 10];
    static uint64_t read_ns;
    struct wh_wait wait;
    if (!wh_copy_wait(&thread->actor.wait, &wait) || !wait.awaited.crosses_processes ||
        wh_resource_kind(wait.awaited.resource) != WH_KIND_FLOCK ||
        wh_since(wait.start_ns, now) < WORTH_A_READING_NS)
        return;
    struct wh_live_resource *resource = wait.awaited.resource;
    if (read_ns != now) {
        if ((resource->holder_was_sought && wh_since(read_ns, now) < BETWEEN_READINGS_NS) ||
            !wh_kernel_has_own_pids())
            return;
        read_locks(locks, sizeof locks);
        read_ns = now;
    }
    resource->holder_was_sought = true;
    uint32_t pid = 0;
    WH_EACH_FILE_LOCK (lock) {
        if (lock->instance_id != wait.instance_id)
            continue;
        if (wh_file_lock_is_held(lock))
            return;
        pid = pid ?: flock_holder(locks, &lock->range);
    }
    /* The kernel names who took it. That is this process if a copy of its descriptor lives on. */
    bool may_be_a_hand_over = pid == (uint32_t)getpid() &&
                              wait.awaited.instance->waiters.last_release.at_ns >= wait.start_ns;
    if (pid && !may_be_a_hand_over)
        WH_STORE(resource->definition.holder_pid, pid);
}

void wh_settle_file_locks(uint64_t now, bool is_last)
{
    if (!WH_LOAD(wh_file_locks.used))
        return;
    WH_EACH_THREAD (thread) {
        enum wh_phase phase = WH_LOAD(thread->phase);
        if (phase == WH_PHASE_LIVE)
            find_holder(thread, now);
        if (phase == WH_PHASE_LIVE || phase == WH_PHASE_ENDED)
            wh_retry_lapse(&thread->actor, is_last || phase == WH_PHASE_ENDED
                                               ? UINT64_MAX
                                               : wh_since(WH_RETRY_GAP_NS, now));
    }
}

void wh_emit_file_locks(void)
{
    static const uint64_t LONGER_THAN_A_KEYFRAME_NS = 3 * WH_SECOND;
    WH_EACH_FILE_LOCK (lock) {
        struct wh_file_lock copy;
        {
            WH_GUARD(&wh_file_locks);
            copy = *lock;
        }
        if (!copy.instance_id ||
            (copy.defined_in == wh_epoch && copy.emitted_instance == copy.instance_id))
            continue;
        bool is_in_use = wh_file_lock_is_held(&copy) ||
                         WH_LOAD(copy.hold.instance->waiters.count) ||
                         wh_since(copy.used_ns, wh_coarse_now()) < LONGER_THAN_A_KEYFRAME_NS;
        if (!is_in_use)
            continue;
        lock->defined_in = wh_epoch;
        lock->emitted_instance = copy.instance_id;
        /* The two kinds do not keep each other out, and no range starts at the last offset. */
        WH_EMIT(shared, wh_define_resource(copy.resource), copy.instance_id, copy.range.device,
                copy.range.inode, copy.range.kind == WH_KIND_FLOCK ? UINT64_MAX : copy.range.start,
                false);
    }
}
