#include "tracer/recorder/loader.h"

#include "tracer/base/futex.h"
#include "tracer/base/libc.h"
#include "tracer/recorder/own_threads.h"

#include <dlfcn.h>

enum stage {
    UNSERVED,
    OFFERED,
    CLAIMED,
    ASKED,
    ANSWERED,
};

struct request {
    void *(*make)(const struct request *request);
    void *library;
    const char *name;
    int flags;
    void *result;
};

static uint32_t stage;
static struct request *pending;
/* The loader's private state, among which are its locks. */
static const char *state;
static size_t state_size;

static void set_stage(enum stage next)
{
    WH_STORE(stage, next);
    wh_wake_all(&stage);
}

static void *ask(struct request request)
{
    if (!wh_is_own_thread || !WH_REPLACE(stage, &(uint32_t){OFFERED}, CLAIMED))
        return request.make(&request);
    pending = &request;
    set_stage(ASKED);
    wh_wait_while(&stage, ASKED, WH_NEVER);
    pending = NULL;
    set_stage(OFFERED);
    return request.result;
}

static void *make_open(const struct request *request)
{
    return dlopen(request->name, request->flags);
}

static void *make_lookup(const struct request *request)
{
    return wh_symbol(request->library, request->name);
}

static void *open_library(const char *name, int flags)
{
    return ask((struct request){make_open, .name = name, .flags = flags});
}

static void *look_up(void *library, const char *name)
{
    return ask((struct request){make_lookup, .library = library, .name = name});
}

/* It closes only its own parts, which stay loaded in any case. */
static int keep_library(void *library)
{
    (void)library;
    return 0;
}

void wh_loader_redirect(const struct wh_image *lttng)
{
    state = wh_glibc_private("_rtld_global", &state_size);
    wh_image_redirect(lttng, "dlopen", open_library);
    wh_image_redirect(lttng, "dlsym", look_up);
    wh_image_redirect(lttng, "dlclose", keep_library);
}

/* Any other thread had better not wait for that lock: its holder may be waiting for the GIL. */
static bool holds_lock(void)
{
    pid_t self = gettid();
    for (size_t at = 0; state && at + sizeof(pthread_mutex_t) <= state_size; at += sizeof(void *)) {
        const pthread_mutex_t *lock = (const void *)(state + at);
        if (lock->__data.__kind == PTHREAD_MUTEX_RECURSIVE && lock->__data.__owner == self)
            return true;
    }
    return false;
}

void wh_loader_offer(void)
{
    WH_STORE(stage, holds_lock() ? OFFERED : UNSERVED);
}

void wh_loader_serve(uint64_t patience_ns)
{
    for (uint32_t seen; (seen = WH_LOAD(stage)) != UNSERVED;) {
        if (seen == ASKED) {
            pending->result = pending->make(pending);
            dlerror(); /* the program must not find it */
            set_stage(ANSWERED);
        } else if (!wh_wait_while(&stage, seen, patience_ns)) {
            wh_loader_done();
        }
    }
}

void wh_loader_done(void)
{
    if (WH_REPLACE(stage, &(uint32_t){OFFERED}, UNSERVED))
        wh_wake_all(&stage);
}
