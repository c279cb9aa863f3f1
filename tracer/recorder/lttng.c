#include "tracer/recorder/lttng.h"

#include "tracer/base/allocator.h"
#include "tracer/base/libc.h"
#include "tracer/recorder/daemon_clock.h"
#include "tracer/recorder/errands.h"
#include "tracer/recorder/listeners.h"
#include "tracer/recorder/loader.h"
#include "tracer/recorder/own_threads.h"
#include "tracer/recorder/process.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define LIBRARY "liblttng-ust.so.1"

static const struct wh_provider *provider;
/* The program loaded LTTng first, so its descriptors are in the program's table and care. */
static bool is_shared;
static bool program_handles_forks;
/* Its threads, from before a fork, are gone. */
static bool is_inherited;
static bool is_adapted;
static bool in_other_namespace;
/* Of the recorder's thread; any other is always at the first. */
static __thread enum {
    UNSTARTED,
    STARTING,
    STARTED
} stage;
static sigset_t signals_before_fork;
static bool wakeups[1024];

/* In a child LTTng closes the parent's descriptors, and aborts if that fails. */
static int close_own(int descriptor)
{
    if (wh_is_own_thread)
        close(descriptor);
    return 0;
}

/* A program that loads LTTng later shares this copy, and fires tracepoints from its threads. */
static ssize_t write_own(int descriptor, const void *bytes, size_t size)
{
    if (wh_is_own_thread || descriptor <= STDERR_FILENO)
        return write(descriptor, bytes, size);
    if ((size_t)descriptor < WH_LENGTH(wakeups))
        WH_STORE(wakeups[descriptor], true);
    return (ssize_t)size;
}

/* LTTng forks to make its page in /dev/shm. The program's handlers must hear nothing of it. */
static pid_t fork_unseen(void)
{
    return (pid_t)syscall(SYS_clone, 0, 0, 0, 0, 0);
}

static pid_t wait_for_unseen(pid_t child, int *status, int options)
{
    return waitpid(child, status, options | (int)__WALL);
}

/* That page is named after the user, and one made under a borrowed id would lock its owner out. */
static int open_page(const char *name, int flags, mode_t mode)
{
    int page = shm_open(name, flags, mode);
    if (page >= 0 || !in_other_namespace)
        return page;
    page = memfd_create("lttng-ust-wait", 0);
    return ftruncate(page, getpagesize()) == 0 ? page : -1;
}

/* LTTng maps a sparse file there, and touching it with no page left is a SIGBUS. */
static bool has_shared_memory(void)
{
    struct statvfs room;
    return statvfs("/dev/shm", &room) != 0 || !room.f_blocks || room.f_bavail >= 4;
}

void wh_lttng_pass_wakeups(void)
{
    for (bool *due; (due = memchr(wakeups, true, sizeof wakeups));) {
        WH_STORE(*due, false);
        if (write((int)(due - wakeups), "", 1) < 0)
            continue; /* its session has ended */
    }
}

static bool take_own_descriptors(void)
{
    if (close_range(0, ~0U, CLOSE_RANGE_UNSHARE) != 0) {
        /* Before Linux 5.9. Copies left open would keep the program's pipes from closing. */
        struct rlimit limit;
        if (unshare(CLONE_FILES) != 0 || wh_libc.getrlimit(RLIMIT_NOFILE, &limit) != 0)
            return false;
        for (int descriptor = (int)wh_min(limit.rlim_cur, 1 << 20); descriptor-- > 0;)
            close(descriptor);
    }
    for (int standard = 0; standard <= STDERR_FILENO; standard++)
        if (open("/dev/null", O_RDWR) != standard)
            return false;
    return true;
}

static bool is_loaded(const char *library)
{
    return dlopen(library, RTLD_LAZY | RTLD_NOLOAD) != NULL;
}

/* Before its first thread starts, which is before it has finished loading. */
static bool adapt(void)
{
    void *library = dlopen(LIBRARY, RTLD_LAZY | RTLD_NOLOAD);
    struct wh_image image =
        wh_image_of(library ? wh_symbol(library, "lttng_ust_before_fork") : NULL);
    const struct wh_image *lttng = &image;
    if (!lttng->map)
        return false;
    wh_allocator_note(lttng);
    wh_image_redirect(lttng, "clock_gettime", wh_daemon_clock_gettime);
    wh_image_redirect(lttng, "shm_open", open_page);
    if (wh_image_redirect(lttng, "waitpid", wait_for_unseen))
        wh_image_redirect(lttng, "fork", fork_unseen);
    return wh_image_redirect(lttng, "close", close_own) &&
           wh_image_redirect(lttng, "write", write_own) && wh_errands_redirect(lttng) &&
           wh_listeners_redirect(lttng);
}

int wh_lttng_create_thread(pthread_t *handle, const pthread_attr_t *attributes,
                           void *(*routine)(void *), void *argument)
{
    /* `routine` does not tell who asks: a tool that was preloaded earlier may have wrapped it. */
    if (stage == STARTED)
        return EAGAIN; /* liburcu then grows a map by itself */
    if (stage != STARTING || is_shared)
        return wh_own_thread_create(handle, attributes, routine, argument, false);
    is_adapted = is_adapted || adapt();
    if (is_adapted)
        return wh_listener_create(handle, routine, argument);
    wh_own_threads_meet(WH_OBSTACLE_UNKNOWN_LIBRARY);
    return EAGAIN;
}

static bool take_over_forks_and_exit(const struct wh_provider *loaded)
{
    struct wh_image lttng = wh_image_of(loaded->before_fork);
    /* A child restarts LTTng on a new thread, which must not drop the one that forked. */
    bool done = program_handles_forks ||
                wh_image_redirect(&lttng, loaded->forgetting_step, loaded->keeping_step);
    /* They would run on a program's thread, or in a child that inherited LTTng's locks. */
    const struct wh_image images[] = {wh_image_of(loaded), lttng,
                                      wh_image_of(loaded->keeping_step)};
    for (size_t i = 0; i < WH_LENGTH(images) && !is_shared; i++)
        done &= wh_image_skip_destructors(&images[i]);
    if (!is_shared)
        wh_loader_redirect(&lttng);
    return done;
}

static void load(void)
{
    char path[PATH_MAX];
    const char *library = wh_process_library();
    const char *slash = strrchr(library, '/');
    (void)snprintf(path, sizeof path, "%.*s%s", slash ? (int)(slash + 1 - library) : 0, library,
                   WH_PROVIDER_FILE);
    void *module = dlopen(path, RTLD_NOW);
    WH_STORE(provider, module ? wh_symbol(module, WH_PROVIDER_SYMBOL) : NULL);
    if (provider && !take_over_forks_and_exit(provider))
        wh_own_threads_meet(WH_OBSTACLE_UNKNOWN_LIBRARY);
    /* It makes no thread if it can reach no daemon's page, and is of no use then. */
    if (!provider || !(is_shared || is_adapted))
        wh_own_threads_meet(WH_OBSTACLE_NO_LTTNG);
}

const struct wh_provider *wh_lttng_start(void)
{
    stage = STARTING;
    wh_listeners_reset();
    if (!provider) {
        is_shared = is_loaded(LIBRARY);
        program_handles_forks = is_loaded("liblttng-ust-fork.so.1");
    }
    if (!has_shared_memory() || (!is_shared && !take_own_descriptors())) {
        wh_own_threads_meet(WH_OBSTACLE_NO_LTTNG);
    } else if (!provider) {
        load();
    } else if (!is_shared || is_inherited) {
        /* LTTng has one way to start again, which is as after a fork. */
        sigset_t saved;
        provider->before_fork(&saved);
        provider->after_fork_child(&saved);
    }
    is_inherited = false;
    stage = STARTED;
    return wh_own_threads_obstacle() ? NULL : provider;
}

void wh_lttng_note_namespace(void)
{
    in_other_namespace = true;
}

void wh_lttng_lock(void)
{
    if (!program_handles_forks)
        provider->before_fork(&signals_before_fork);
}

void wh_lttng_unlock(bool in_child)
{
    if (program_handles_forks)
        return;
    provider->after_fork_parent(&signals_before_fork);
    is_inherited = in_child;
    if (in_child)
        provider->forget_other_threads();
}
