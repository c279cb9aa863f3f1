#include "tracer/recorder/confinement/limits.h"

#include "tracer/base/libc.h"
#include "tracer/recorder/cgroups.h"
#include "tracer/recorder/kernel.h"
#include "tracer/recorder/own_threads.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>

#define NOTE_NAME "WHOHELD_LIMITS"
#define MIB (1ULL << 20)

enum {
    /* The tracer starts only where it takes at most this part of a limit. */
    SHARE = 16,
    FEWEST_THREADS = 64,
    AMPLE_THREADS = 4096,
};

/* For the buffers of a session that starts later. */
static const uint64_t SPARE = 16 * MIB;

static struct memory {
    int resource;
    int column;        /* of /proc/self/statm */
    uint64_t estimate; /* of what the tracer takes; most is what malloc reserves for its threads */
    uint64_t before;
    uint64_t padding;
    bool is_set;
    struct rlimit asked, real;
} memories[] = {
    {.resource = RLIMIT_AS, .column = 0, .estimate = 360 * MIB},
    {.resource = RLIMIT_DATA, .column = 5, .estimate = 96 * MIB},
};

#define EACH_MEMORY(memory) \
    for (struct memory * (memory) = memories; (memory) < memories + WH_LENGTH(memories); (memory)++)

static struct rlimit real_limit(int resource)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    WH_REAL(prlimit)(0, resource, NULL, &limit);
    return limit;
}

bool wh_limits_spare_threads(const struct rlimit *limit)
{
    return limit->rlim_cur >= FEWEST_THREADS;
}

static void check_places(const char *group, bool unified, void *is_crowded)
{
    (void)unified;
    uint64_t most = wh_cgroup_number(group, "pids.max", "");
    *(bool *)is_crowded |= most && 2 * wh_cgroup_number(group, "pids.current", "") > most;
}

bool wh_limits_are_crowded(void)
{
    /* Nothing tells how many threads a user has, but it is no more than the machine's. */
    rlim_t most = real_limit(RLIMIT_NPROC).rlim_cur;
    struct sysinfo machine;
    bool is_crowded =
        most < AMPLE_THREADS && (sysinfo(&machine) != 0 || 2UL * machine.procs > most);
    wh_cgroups_walk(&(struct wh_cgroup_walk){"/proc/self/cgroup", "/sys/fs/cgroup", "pids",
                                             check_places, &is_crowded});
    return is_crowded;
}

enum wh_obstacle wh_limits_obstacle(void)
{
    EACH_MEMORY(memory)
    if (real_limit(memory->resource).rlim_cur / SHARE < memory->estimate)
        return WH_OBSTACLE_MEMORY_LIMIT;
    struct rlimit threads = real_limit(RLIMIT_NPROC);
    return wh_limits_spare_threads(&threads) ? WH_OBSTACLE_NONE : WH_OBSTACLE_THREAD_LIMIT;
}

bool wh_limits_leave_room(void)
{
    void *room = mmap(NULL, SPARE, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return room != MAP_FAILED && munmap(room, SPARE) == 0;
}

/* 0 if unknown. */
static uint64_t in_use(const struct memory *memory)
{
    char text[128];
    wh_kernel_read("/proc/self/statm", text, sizeof text);
    char *rest = text;
    uint64_t pages = 0;
    for (int column = 0; column <= memory->column; column++)
        pages = strtoull(rest, &rest, 10);
    return pages * (uint64_t)getpagesize();
}

void wh_limits_begin_measuring(void)
{
    EACH_MEMORY(memory)
    memory->before = in_use(memory);
}

static void *do_nothing(void *unused)
{
    return unused;
}

void wh_limits_end_measuring(void)
{
    /* With several threads, a malloc that fails takes another arena. This leaves one ready. */
    pthread_t thread;
    if (wh_own_thread_count() && wh_own_thread_create(&thread, NULL, do_nothing, NULL, false) == 0)
        wh_libc.pthread_join(thread, NULL);
    EACH_MEMORY(memory)
    WH_STORE(memory->padding,
             SPARE + (wh_since(memory->before, in_use(memory)) ?: memory->estimate));
}

static struct memory *find(int resource)
{
    EACH_MEMORY(memory)
    if (memory->resource == resource && WH_LOAD(memory->padding))
        return memory;
    return NULL;
}

bool wh_limit_is_padded(int resource)
{
    return find(resource) != NULL;
}

/* Another process can have changed it since. */
static bool is_in_force(const struct memory *memory, struct rlimit real)
{
    return memory->is_set && real.rlim_cur == memory->real.rlim_cur &&
           real.rlim_max == memory->real.rlim_max;
}

static rlim_t pad(const struct memory *memory, rlim_t value)
{
    return value + wh_min(memory->padding, RLIM_INFINITY - value);
}

int wh_limit_exchange(int resource, const struct rlimit *wanted, struct rlimit *old)
{
    struct memory *memory = find(resource);
    struct rlimit real = real_limit(resource);
    struct rlimit shown = is_in_force(memory, real) ? memory->asked : real;
    if (wanted) {
        struct rlimit padded = *wanted;
        /* The kernel must refuse just what it would have. */
        if (wanted->rlim_cur <= wanted->rlim_max) {
            padded.rlim_max = pad(memory, wanted->rlim_max);
            if (wanted->rlim_max <= shown.rlim_max)
                padded.rlim_max = wh_min(padded.rlim_max, real.rlim_max);
            padded.rlim_cur = wh_min(pad(memory, wanted->rlim_cur), padded.rlim_max);
        }
        if (wh_libc.prlimit(0, resource, &padded, NULL) != 0)
            return -1;
        memory->asked = *wanted;
        memory->real = padded;
        memory->is_set = true;
    }
    if (old)
        *old = shown;
    return 0;
}

void wh_limits_unpad(pid_t process)
{
    WH_KEEP_ERRNO;
    EACH_MEMORY(memory)
    {
        if (!memory->is_set || !is_in_force(memory, real_limit(memory->resource)))
            continue;
        struct rlimit limit = {memory->asked.rlim_cur,
                               process ? memory->asked.rlim_max : memory->real.rlim_max};
        wh_libc.prlimit(process, memory->resource, &limit, NULL);
    }
}

bool wh_limits_write_note(char note[static WH_LIMITS_NOTE_SIZE])
{
    WH_KEEP_ERRNO;
    int length = 0;
    EACH_MEMORY(memory)
    {
        if (!memory->is_set || !is_in_force(memory, real_limit(memory->resource)))
            continue;
        length += snprintf(note + length, WH_LIMITS_NOTE_SIZE - length, "%s%d %lu %lu",
                           length ? " " : NOTE_NAME "=", memory->resource, memory->asked.rlim_cur,
                           memory->asked.rlim_max);
    }
    return length > 0;
}

__attribute__((constructor)) static void follow_note(void)
{
    WH_KEEP_ERRNO;
    char *note = getenv(NOTE_NAME);
    if (!note)
        return;
    for (size_t i = 0; *note && i < WH_LENGTH(memories); i++) {
        int resource = (int)strtol(note, &note, 10);
        struct rlimit limit = real_limit(resource);
        limit.rlim_cur = wh_min(limit.rlim_cur, strtoul(note, &note, 10));
        limit.rlim_max = wh_min(limit.rlim_max, strtoul(note, &note, 10));
        if (resource == RLIMIT_AS || resource == RLIMIT_DATA)
            WH_REAL(prlimit)(0, resource, &limit, NULL);
    }
    unsetenv(NOTE_NAME);
}

void wh_limits_pad_again(void)
{
    WH_KEEP_ERRNO;
    EACH_MEMORY(memory)
    {
        if (memory->is_set && real_limit(memory->resource).rlim_cur == memory->asked.rlim_cur)
            wh_libc.prlimit(0, memory->resource, &memory->real, NULL);
    }
}
