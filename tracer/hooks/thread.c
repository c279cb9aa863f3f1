/* pthread_create and pthread_join. */
#include "tracer/base/libc.h"
#include "tracer/base/peek.h"
#include "tracer/cpython/patch.h"
#include "tracer/cpython/stacks.h"
#include "tracer/hooks/life.h"
#include "tracer/hooks/sleep.h"
#include "tracer/recorder/aside.h"
#include "tracer/recorder/lttng.h"
#include "tracer/recorder/own_threads.h"
#include "tracer/recorder/process.h"
#include "tracer/state/lifetime.h"
#include "tracer/state/requests/serving.h"
#include "tracer/state/text.h"

#include <string.h>
#include <sys/prctl.h>

static void *run_traced(void *record)
{
    struct wh_live_thread *thread = record;
    wh_thread_attach(thread);
    return thread->routine(thread->argument);
}

/* Every std::thread starts in libstdc++, whose argument has the real work as its third method. */
static const char *work_of(const void *routine, const void *argument)
{
    const struct link_map *library = wh_image_of(routine).map;
    if (!library || !strstr(library->l_name, "libstdc++"))
        return routine;
    return wh_peek_pointer(wh_peek_pointer(argument, 0), 2 * sizeof(void *)) ?: routine;
}

/* A thread that a library's own thread makes has the same origin. */
static uint32_t origin_of(const void *routine, const void *argument, const void *caller)
{
    struct wh_live_thread *self = wh_current_if_known();
    if (!self || wh_image_has(&wh_py.image, caller))
        return 0;
    WH_INSIDE;
    return self->origin ?: wh_native_stack(self, work_of(routine, argument) + 1, true);
}

/* A thread inherits its maker's name in the kernel, where a program may have put its arguments. */
static void hide_title(struct wh_live_thread *thread)
{
    WH_KEEP_ERRNO;
    const struct wh_live_thread *maker = wh_self;
    char name[sizeof thread->title];
    if (wh_libc.prctl(PR_GET_NAME, name) != 0 ||
        (maker && !maker->has_python_name && strcmp(name, maker->title) != 0))
        return;
    memcpy(thread->title, name, sizeof name);
    wh_text_copy(thread->name, sizeof thread->name, basename(wh_process_program()));
}

static int create(pthread_t *handle, const pthread_attr_t *attributes, void *(*routine)(void *),
                  void *argument, const void *caller)
{
    struct wh_live_thread *thread = WH_LOAD(wh_tracing) ? wh_thread_reserve() : NULL;
    if (!thread)
        return WH_REAL(pthread_create)(handle, attributes, routine, argument);
    thread->routine = routine;
    thread->argument = argument;
    hide_title(thread);
    thread->origin = origin_of(routine, argument, caller);
    if (WH_LOAD(wh_wants_requests) && wh_current_if_known())
        wh_requests_pass_to_thread(wh_self, thread);
    int status = wh_libc.pthread_create(handle, attributes, run_traced, thread);
    if (status != 0)
        wh_thread_free(thread);
    return status;
}

WH_EXPORT int pthread_create(pthread_t *handle, const pthread_attr_t *attributes,
                             void *(*routine)(void *), void *argument)
{
    if (wh_is_own_thread)
        return wh_lttng_create_thread(handle, attributes, routine, argument);
    if (!wh_self)
        wh_python_runs();
    wh_py_patch_when_ready();

    int status = create(handle, attributes, routine, argument, WH_CALLER());
    /* The tracer's threads may have the places that the program is short of. */
    if (status == EAGAIN && wh_go_quiet(WH_OBSTACLE_THREAD_LIMIT))
        status = create(handle, attributes, routine, argument, WH_CALLER());
    return status;
}

WH_EXPORT int pthread_join(pthread_t handle, void **result)
{
    struct wh_live_thread *self = wh_current();
    if (!self)
        return WH_REAL(pthread_join)(handle, result);
    struct wh_sleep sleep = {WH_KIND_THREAD, WH_CALLER(), .joined = handle};
    wh_native_sleep(self, sleep);
    int status = wh_libc.pthread_join(handle, result);
    wh_native_wake(self, sleep, status != 0);
    return status;
}
