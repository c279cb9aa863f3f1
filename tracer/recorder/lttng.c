#include "tracer/recorder/lttng.h"

#include "tracer/base/image.h"
#include "tracer/recorder/errands.h"
#include "tracer/recorder/own_threads.h"
#include "tracer/recorder/process.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

static const struct wh_provider *provider;
/* The program loaded LTTng first, so its descriptors are in the program's table and care. */
static bool is_shared;
static bool program_handles_forks;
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
        if (unshare(CLONE_FILES) != 0 || getrlimit(RLIMIT_NOFILE, &limit) != 0)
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

static const struct wh_provider *load(void)
{
    char path[PATH_MAX];
    const char *library = wh_process_library();
    const char *slash = strrchr(library, '/');
    (void)snprintf(path, sizeof path, "%.*s%s", slash ? (int)(slash + 1 - library) : 0, library,
                   WH_PROVIDER_FILE);
    void *module = dlopen(path, RTLD_NOW);
    const struct wh_provider *loaded = module ? dlsym(module, WH_PROVIDER_SYMBOL) : NULL;
    if (!loaded)
        return NULL;
    struct wh_image lttng = wh_image_of(loaded->before_fork);
    /* A child restarts LTTng on a new thread, which must not drop the one that forked. */
    if (!program_handles_forks)
        wh_image_redirect(&lttng, loaded->forgetting_step, loaded->keeping_step);
    if (!is_shared) {
        wh_image_redirect(&lttng, "close", close_own);
        wh_image_redirect(&lttng, "write", write_own);
        wh_errands_redirect(&lttng);
        /* They would run on a program's thread, or in a child that inherited LTTng's locks. */
        const struct wh_image images[] = {wh_image_of(loaded), lttng,
                                          wh_image_of(loaded->keeping_step)};
        for (size_t i = 0; i < WH_LENGTH(images); i++)
            wh_image_skip_destructors(&images[i]);
    }
    return loaded;
}

const struct wh_provider *wh_lttng_start(void)
{
    if (!provider) {
        is_shared = is_loaded("liblttng-ust.so.1");
        program_handles_forks = is_loaded("liblttng-ust-fork.so.1");
    }
    if (!has_shared_memory() || (!is_shared && !take_own_descriptors()))
        return NULL;
    if (!provider) {
        WH_STORE(provider, load());
    } else if (!program_handles_forks) {
        /* The real fork's locks are free again. This thread must be the one to restart LTTng. */
        sigset_t saved;
        provider->before_fork(&saved);
        provider->after_fork_child(&saved);
    }
    return provider;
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
    if (in_child)
        provider->forget_other_threads();
}
