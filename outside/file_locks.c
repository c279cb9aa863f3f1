#include "outside/file_locks.h"

#include "outside/proc.h"
#include "outside/python/claims.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

enum {
    MOST_DESCRIPTORS = 4096
};

/* "1: FLOCK  ADVISORY  WRITE 4711 fe:01:1234 0 EOF", where a waiter has "->" before its type. */
struct listed_lock {
    enum wh_kind kind;
    bool waits;
    pid_t pid;
    uint64_t inode, start;
};

static bool parse_lock(const char *line, struct listed_lock *lock)
{
    g_auto(GStrv) words = g_regex_split_simple(" +", line, 0, 0);
    lock->waits = g_strv_length(words) > 1 && strcmp(words[1], "->") == 0;
    char **word = words + 1 + lock->waits;
    if (g_strv_length(words) < 8U + lock->waits || !strchr(word[4], ':'))
        return false;
    lock->kind = strcmp(word[0], "FLOCK") == 0 ? WH_KIND_FLOCK : WH_KIND_RANGE_LOCK;
    lock->pid = (pid_t)strtol(word[3], NULL, 10);
    lock->inode = strtoull(strrchr(word[4], ':') + 1, NULL, 10);
    lock->start = strtoull(word[5], NULL, 10);
    return lock->kind == WH_KIND_FLOCK || strcmp(word[0], "POSIX") == 0 ||
           strcmp(word[0], "OFDLCK") == 0;
}

/* The two kinds do not keep each other out, and no range starts at the last offset. */
static void place(struct wh_seen_instance *lock, uint64_t start)
{
    lock->offset = lock->kind == WH_KIND_FLOCK ? UINT64_MAX : start;
    lock->address = wh_mix(wh_mix(wh_mix(1, lock->device), lock->inode), lock->offset) | 1ULL << 63;
}

/* The file system is not asked, since it may be what hangs. */
static struct wh_far_instance lock_on(pid_t pid, int descriptor, enum wh_kind kind, uint64_t start)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/fd/%d", pid, descriptor);
    struct wh_far_instance lock = {.seen.kind = kind, .owner_may_be_absent = true};
    struct statx file;
    if (statx(AT_FDCWD, link, AT_STATX_DONT_SYNC, STATX_INO, &file) == 0) {
        lock.seen.device = makedev(file.stx_dev_major, file.stx_dev_minor);
        lock.seen.inode = file.stx_ino;
        place(&lock.seen, start);
    }
    return lock;
}

bool wh_find_file_wait(pid_t pid, struct wh_far_actor *thread, const struct wh_kernel_call *call)
{
    if (call->activity != WH_DOING_WAIT || (call->number != SYS_flock && call->number != SYS_fcntl))
        return false;
    struct flock range = {0};
    if (call->number == SYS_fcntl)
        wh_far_read(wh_far_address(call->arguments[2]), &range, sizeof range);
    struct wh_far_instance lock = lock_on(
        pid, (int)call->arguments[0],
        call->number == SYS_flock ? WH_KIND_FLOCK : WH_KIND_RANGE_LOCK, (uint64_t)range.l_start);
    if (lock.seen.address)
        wh_far_actor_waits(thread, lock, WH_OP_ACQUIRE);
    return lock.seen.address;
}

/* Each lock that is held is followed by those that wait for it. */
void wh_find_file_holder(pid_t pid, struct wh_seen_instance *lock, const char *all_locks)
{
    g_auto(GStrv) lines = g_strsplit(all_locks, "\n", -1);
    g_autofree char *inode = g_strdup_printf(":%" G_GUINT64_FORMAT " ", lock->inode);
    struct listed_lock held = {0}, listed;
    for (char **line = lines; *line; line++) {
        if (!strstr(*line, inode) || !parse_lock(*line, &listed) || listed.kind != lock->kind)
            continue;
        if (!listed.waits)
            held = listed;
        /* A lock of an open file's has no process. */
        if (!listed.waits || (listed.pid != pid && listed.pid != -1) ||
            (lock->kind == WH_KIND_RANGE_LOCK && listed.start != lock->offset))
            continue;
        /* The kernel names who took it, though that one has ended and a child has it now. */
        struct wh_proc taker;
        lock->holder_pid =
            held.pid > 0 && held.pid != pid && wh_proc_read(held.pid, &taker) ? held.pid : 0;
        place(lock, held.start);
        return;
    }
}

/* The only thread that runs Python, or else the only one that has the file in sight. */
static struct wh_far_actor *user_of(GPtrArray *threads, int descriptor, bool *is_alone)
{
    struct wh_far_actor *any = NULL, *user = NULL;
    guint count = 0, users = 0;
    WH_EACH_ACTOR_IN (thread, threads) {
        if (thread->seen.is_native)
            continue;
        any = thread;
        count++;
        if (wh_has_file_in_sight(thread, descriptor)) {
            user = thread;
            users++;
        }
    }
    *is_alone = count == 1;
    return *is_alone ? any : users == 1 ? user : NULL;
}

static void claim_on(pid_t pid, int descriptor, GPtrArray *threads)
{
    static const char label[] = "lock:\t";
    g_autofree char *file = g_strdup_printf("fdinfo/%d", descriptor);
    g_autofree char *details = wh_proc_file(pid, file, NULL, NULL);
    struct listed_lock held;
    for (char *rest = details, *line; (line = strsep(&rest, "\n"));) {
        bool is_alone;
        if (!g_str_has_prefix(line, label) || !parse_lock(line + strlen(label), &held))
            continue;
        struct wh_far_actor *user = user_of(threads, descriptor, &is_alone);
        struct wh_claim claim = {lock_on(pid, descriptor, held.kind, held.start),
                                 .basis = WH_BASIS_CALL};
        /* One that shares it, and waits to have it alone, does not wait for itself. */
        if (!user || !claim.instance.seen.address ||
            (held.kind == WH_KIND_RANGE_LOCK &&
             user->awaited.seen.address == claim.instance.seen.address))
            continue;
        claim.instance.owner_tid = is_alone ? user->seen.inner_tid : 0;
        g_array_append_val(user->claims, claim);
    }
}

void wh_claim_file_locks(pid_t pid, GPtrArray *threads)
{
    WH_EACH_ACTOR_IN (thread, threads)
        for (guint i = thread->claims->len; i-- > 0;)
            if (g_array_index(thread->claims, struct wh_claim, i).instance.seen.inode)
                g_array_remove_index(thread->claims, i);
    g_autofree char *path = g_strdup_printf("/proc/%d/fd", pid);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    const char *name;
    for (int left = MOST_DESCRIPTORS; folder && left && (name = g_dir_read_name(folder)); left--) {
        g_autofree char *link = g_build_filename(path, name, NULL);
        g_autofree char *target = g_file_read_link(link, NULL);
        if (target && *target == '/')
            claim_on(pid, (int)strtol(name, NULL, 10), threads);
    }
}
