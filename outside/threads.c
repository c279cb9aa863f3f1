#include "outside/threads.h"

#include "outside/file_locks.h"
#include "outside/known.h"
#include "outside/native.h"
#include "outside/proc.h"
#include "outside/python/frames.h"
#include "outside/python/locks.h"
#include "outside/python/objects.h"
#include "outside/python/waits.h"
#include "outside/schedule.h"
#include "tracer/recorder/confinement/seccomp.h"
#include "tracer/recorder/subjects.h"

#include <linux/futex.h>
#include <stdlib.h>
#include <sys/syscall.h>

enum {
    /* A thread that waits for the GIL wakes now and then, for less CPU time than this. */
    STIRRING_NS = 200 * 1000,
    BETWEEN_NAMINGS_US = G_USEC_PER_SEC,
};

struct kept_thread {
    struct wh_far_actor actor;
    int schedule_file;
    struct wh_schedule schedule; /* just before it was last read */
    struct wh_kernel_call call;
    bool is_read, has_run, is_listed, is_tracers;
    gint64 named_at;
};

/* The tracer's code for system calls asks this, since it runs under the program's filter. */
bool wh_seccomp_allows(enum wh_calls calls)
{
    (void)calls;
    return true;
}

static void free_thread(void *element)
{
    struct kept_thread *thread = element;
    wh_schedule_close(thread->schedule_file);
    wh_far_actor_clear(&thread->actor);
    g_free(thread);
}

struct wh_far_threads *wh_far_threads_new(pid_t pid, const void *runtime, bool has_tracer)
{
    struct wh_far_threads threads = {
        pid,
        runtime,
        has_tracer,
        .by_tid = g_hash_table_new_full(NULL, NULL, NULL, free_thread),
        .by_inner_tid = g_hash_table_new(NULL, NULL),
        .actors = g_ptr_array_new(),
        .states = g_array_new(false, false, sizeof(struct wh_far_state)),
    };
    return g_memdup2(&threads, sizeof threads);
}

void wh_far_threads_free(struct wh_far_threads *threads)
{
    g_hash_table_unref(threads->by_tid);
    g_hash_table_unref(threads->by_inner_tid);
    g_ptr_array_unref(threads->actors);
    g_array_unref(threads->states);
    g_free(threads);
}

/* Which there are */

static struct kept_thread *meet(struct wh_far_threads *threads, pid_t tid)
{
    g_autofree char *file = g_strdup_printf("task/%d/status", tid);
    g_autofree char *status = wh_proc_file(threads->pid, file, NULL, NULL);
    struct kept_thread *thread = g_new0(struct kept_thread, 1);
    wh_far_actor_init(&thread->actor);
    thread->schedule_file = -1;
    thread->call.activity = WH_DOING_COMPUTE;
    thread->actor.seen.tid = tid;
    thread->actor.seen.inner_tid = wh_proc_inner_id(status) ?: tid;
    thread->actor.seen.is_main = tid == threads->pid;
    g_hash_table_insert(threads->by_tid, GINT_TO_POINTER(tid), thread);
    return thread;
}

static gboolean is_gone(void *tid, void *element, void *unused)
{
    (void)tid, (void)unused;
    struct kept_thread *thread = element;
    bool was_listed = thread->is_listed;
    thread->is_listed = false;
    return !was_listed;
}

/* False if it has ended. */
static bool note_schedule(pid_t pid, struct kept_thread *thread, struct wh_schedule *now)
{
    if (!wh_schedule_read(pid, thread->actor.seen.tid, &thread->schedule_file, now))
        return false;
    thread->has_run = thread->call.activity == WH_DOING_COMPUTE ||
                      now->turns != thread->schedule.turns ||
                      now->cpu_ns != thread->schedule.cpu_ns;
    return true;
}

static void list_threads(struct wh_far_threads *threads)
{
    g_ptr_array_set_size(threads->actors, 0);
    g_hash_table_remove_all(threads->by_inner_tid);
    g_autofree char *path = g_strdup_printf("/proc/%d/task", threads->pid);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        pid_t tid = (pid_t)strtol(name, NULL, 10);
        struct kept_thread *thread =
            g_hash_table_lookup(threads->by_tid, GINT_TO_POINTER(tid)) ?: meet(threads, tid);
        struct wh_schedule now;
        if (thread->is_listed || !note_schedule(threads->pid, thread, &now))
            continue;
        thread->is_listed = true;
        thread->schedule = now;
        g_ptr_array_add(threads->actors, thread);
        g_hash_table_insert(threads->by_inner_tid, GINT_TO_POINTER(thread->actor.seen.inner_tid),
                            thread);
    }
    g_hash_table_foreach_remove(threads->by_tid, is_gone, NULL);
}

struct wh_far_actor *wh_far_thread_with_ident(const struct wh_far_threads *threads, uint64_t ident)
{
    /* Where the pthread struct has the thread's id, in glibc and in musl. */
#ifdef __x86_64__
    static const size_t offsets[] = {720, 48};
#else
    static const size_t offsets[] = {208, 32};
#endif
    WH_EACH_ACTOR_IN (thread, threads->actors)
        if (ident && thread->ident == ident)
            return thread;
    for (size_t i = 0; i < WH_LENGTH(offsets); i++) {
        pid_t tid = WH_FAR(pid_t, wh_far_address(ident) + offsets[i]);
        struct wh_far_actor *thread =
            g_hash_table_lookup(threads->by_inner_tid, GINT_TO_POINTER(tid));
        if (thread && !thread->ident)
            return thread;
    }
    return NULL;
}

/* New states are put first, and a thread must run to lose its own. */
static bool are_states_unchanged(const struct wh_far_threads *threads)
{
    guint count = 0;
    WH_EACH_ACTOR_IN (actor, threads->actors) {
        const struct kept_thread *thread = (const void *)actor;
        count += thread->actor.state != NULL;
        if (thread->actor.state && thread->has_run &&
            !wh_far_is_state_of(thread->actor.state, actor->ident))
            return false;
    }
    if (!count || count != threads->states->len)
        return false;
    struct wh_far_state first = g_array_index(threads->states, struct wh_far_state, 0);
    return wh_far_newest_state(threads->runtime) == first.address &&
           wh_far_is_state_of(first.address, first.ident);
}

/* A thread has a state for each interpreter, and one for a while for each thread that it starts. */
static void match_states(struct wh_far_threads *threads)
{
    g_array_unref(threads->states);
    threads->states = wh_far_states(threads->runtime);
    WH_EACH_ACTOR_IN (actor, threads->actors)
        actor->state = NULL;
    for (guint i = 0; i < threads->states->len && !wh_memory_is_spent(); i++) {
        struct wh_far_state state = g_array_index(threads->states, struct wh_far_state, i);
        /* The state of the thread that forked may still have its old id. */
        struct kept_thread *thread =
            g_hash_table_lookup(threads->by_inner_tid, GINT_TO_POINTER(state.tid))
                ?: (void *)wh_far_thread_with_ident(threads, state.ident);
        if (!thread)
            continue;
        thread->actor.ident = state.ident;
        if (!thread->actor.state || !wh_far_runs_python(thread->actor.state))
            thread->actor.state = state.address;
        if (state.address == threads->gil.holder)
            threads->gil_holder = &thread->actor;
    }
}

/* Names */

static const PyObject *thread_object(const struct wh_far_threads *threads,
                                     const struct wh_far_actor *thread)
{
    for (guint i = thread->frames->len; i-- > 0 && i + 4 > thread->frames->len;) {
        const struct wh_far_frame *frame = wh_far_frame(thread->frames, i);
        const PyObject *self =
            wh_far_frame_is(frame, "threading", NULL) ? wh_far_self(frame) : NULL;
        if (self && (uint64_t)wh_far_integer(wh_far_attribute(self, "_ident")) == thread->ident)
            return self;
    }
    /* Any other thread's object would be a dummy, whose name says less than the kernel's. */
    return thread->seen.is_main ? wh_far_global(threads->runtime, "threading", "_main_thread")
                                : NULL;
}

/* A thread inherits its maker's name in the kernel, where a program may have put its arguments. */
static const char *without_title(pid_t pid, const char *kernel_name)
{
    char title[32] = "";
    wh_kernel_thread_name(pid, title);
    if (strcmp(kernel_name, title) != 0)
        return wh_known_actor_name(kernel_name);
    g_autofree char *link = g_strdup_printf("/proc/%d/exe", pid);
    g_autofree char *program = g_file_read_link(link, NULL);
    return program ? wh_known_actor_name(basename(program)) : NULL;
}

static void give_name(const struct wh_far_threads *threads, struct kept_thread *thread)
{
    struct wh_far_actor *actor = &thread->actor;
    gint64 now = g_get_monotonic_time();
    bool is_settled = actor->object || actor->seen.is_main;
    if (is_settled && actor->seen.name && now - thread->named_at < BETWEEN_NAMINGS_US)
        return;
    thread->named_at = now;
    actor->object = thread->actor.state ? thread_object(threads, actor) : NULL;
    actor->seen.is_daemon = wh_far_integer(wh_far_attribute(actor->object, "_daemonic"));
    char text[256];
    wh_py_read_text(wh_far_window, wh_far_attribute(actor->object, "_name"), text, sizeof text);
    const char *name = wh_known_actor_name(text);
    char kernel_name[32] = "";
    if (!name && !actor->seen.is_main && wh_kernel_thread_name(actor->seen.tid, kernel_name))
        name = without_title(threads->pid, kernel_name);
    thread->is_tracers =
        threads->has_tracer && !thread->actor.state && g_str_has_prefix(kernel_name, "whoheld");
    actor->seen.name = name ?: actor->seen.is_main ? "MainThread" : "thread";
}

/* What one does */

/* After a stop a timed wait goes on under another number, with its arguments unchanged. */
static bool is_in_futex(const struct wh_kernel_call *call)
{
    return call->number == SYS_futex ||
           (call->number == -1 && call->activity == WH_DOING_WAIT && call->arguments[0]);
}

/* Returns WH_BLOCKED if the futex is of no known sort. */
static enum wh_state find_futex_wait(const struct wh_far_threads *threads,
                                     struct kept_thread *thread)
{
    struct wh_far_actor *actor = &thread->actor;
    const uint64_t *arguments = thread->call.arguments;
    const char *futex = wh_far_address(arguments[0]), *stack_pointer = actor->stack_pointer;
    if (wh_far_is_in_gil(threads->runtime, thread->actor.state, futex))
        return WH_GIL_WAIT;
    /* So it waits while another thread has stopped the world. */
    const char *parked = wh_far_parked_at(futex, stack_pointer);
    if (parked && parked == WH_PY_AT(actor->state, thread_status))
        return WH_GIL_WAIT;
    actor->seen.wait.timed = arguments[3];
    /* glibc's semaphores sleep on 0, and musl's on -1. */
    bool may_be_semaphore = (int32_t)arguments[2] <= 0 && thread->actor.state;
    bool is_found = (may_be_semaphore && wh_find_python_wait(actor, futex, stack_pointer)) ||
                    wh_find_native_wait(actor, &thread->call, threads->by_inner_tid);
    if (is_found && actor->awaited.seen.address)
        return actor->seen.wait.state;
    bool is_stopping_world = parked && wh_py_layout.free_threaded && actor->seen.wait.timed;
    return is_stopping_world ? WH_GIL_WAIT : WH_BLOCKED;
}

static enum wh_state find_wait(const struct wh_far_threads *threads, struct kept_thread *thread)
{
    struct wh_far_actor *actor = &thread->actor;
    actor->awaited = (struct wh_far_instance){0};
    actor->seen.wait = (struct wh_seen_wait){0};
    if (thread->call.activity == WH_DOING_COMPUTE)
        return WH_NOGIL_CPU;
    if (is_in_futex(&thread->call))
        return find_futex_wait(threads, thread);
    return wh_find_file_wait(threads->pid, actor, &thread->call) ? WH_LOCK_WAIT : WH_BLOCKED;
}

static void describe_call(struct kept_thread *thread, bool is_thorough)
{
    struct wh_live_syscall *call = &thread->actor.seen.syscall;
    enum wh_syscall_look seen =
        wh_look_at_made_call(thread->actor.seen.tid, &thread->call, call, is_thorough);
    call->is_known = seen != WH_LOOK_MISSED;
    call->is_whole = seen == WH_LOOK_WHOLE;
}

/* Any loop runs each callback in a context, and a thread counts its changes of context. */
static uint64_t identify_callback(const void *state)
{
    return state ? WH_FAR(uint64_t, WH_PY_AT(state, thread_context) + sizeof(PyObject *)) : 0;
}

/* One that multiprocessing started runs within a method of its Process. */
static const char *name_process(const struct wh_far_actor *main)
{
    for (guint i = 0; i < main->frames->len; i++) {
        const struct wh_far_frame *frame = wh_far_frame(main->frames, i);
        if (wh_far_frame_is(frame, "multiprocessing.process", "_bootstrap"))
            return wh_far_text(wh_far_attribute(wh_far_self(frame), "_name"));
    }
    return NULL;
}

static void read_thread(const struct wh_far_threads *threads, struct kept_thread *thread,
                        bool is_thorough)
{
    struct wh_seen_actor *seen = &thread->actor.seen;
    const struct wh_seen_stack *stack_before = seen->stack;
    thread->is_read = true;
    thread->call = wh_kernel_call(seen->tid);
    wh_known->is_cut |= !wh_far_thread_frames(thread->actor.state, thread->actor.frames);
    seen->stack = wh_far_stack(thread->actor.frames);
    seen->is_native = !thread->actor.state;
    seen->callback = identify_callback(thread->actor.state);
    seen->process_name = seen->is_main ? name_process(&thread->actor) : NULL;
    const char *stack_pointer_before = thread->actor.stack_pointer;
    thread->actor.stack_pointer = wh_far_address(thread->call.arguments[6]);
    thread->actor.program_counter = wh_far_address(thread->call.arguments[7]);
    give_name(threads, thread);

    enum wh_state state = find_wait(threads, thread);
    if (state == WH_NOGIL_CPU && seen->state == WH_GIL_WAIT && seen->stack == stack_before &&
        thread->schedule.cpu_ns - seen->cpu_ns < STIRRING_NS) {
        state = WH_GIL_WAIT;
        thread->actor.stack_pointer = stack_pointer_before;
    }
    seen->syscall = (struct wh_live_syscall){.activity = thread->call.activity};
    if (state == WH_BLOCKED)
        describe_call(thread, is_thorough);
    bool has_gil = threads->gil_holder == &thread->actor;
    seen->state = has_gil && !thread->actor.awaited.seen.address ? WH_GIL_HELD : state;
    seen->cpu_ns = thread->schedule.cpu_ns;
    seen->core_wait_ns = thread->schedule.core_wait_ns;

    thread->actor.claiming = WH_CLAIMING_NOTHING;
}

/* What a sleeper waits for may have gone to another owner, and its call be worth a closer look. */
static void revisit_thread(const struct wh_far_threads *threads, struct kept_thread *thread)
{
    struct wh_far_actor *actor = &thread->actor;
    if (actor->seen.state == WH_LOCK_WAIT &&
        !wh_kind_has(actor->awaited.seen.kind, WH_BELONGS_TO_PROCESS) &&
        !wh_far_lock_in(actor->awaited.object).seen.address)
        actor->seen.state = find_wait(threads, thread);
    if (actor->seen.syscall.is_known && !actor->seen.syscall.is_whole)
        describe_call(thread, true);
}

/* While one thread has the GIL and does not run, those that wait for it stir but get nowhere. */
static void judge_steadiness(struct wh_far_threads *threads, struct wh_far_gil before,
                             struct wh_far_gil after)
{
    const struct kept_thread *holder = (const void *)threads->gil_holder;
    bool is_gil_stuck = holder && !holder->has_run && before.holder == after.holder &&
                        before.switches == after.switches;
    WH_EACH_ACTOR_IN (actor, threads->actors)
        actor->seen.is_steady = !((struct kept_thread *)actor)->has_run ||
                                (is_gil_stuck && actor->seen.state == WH_GIL_WAIT);
}

void wh_far_threads_read(struct wh_far_threads *threads, bool is_thorough)
{
    struct wh_far_gil before = threads->gil;
    list_threads(threads);
    wh_memory_begin(threads->pid);
    threads->gil = wh_far_gil(threads->runtime);
    threads->gil_holder = NULL;
    if (!are_states_unchanged(threads))
        match_states(threads);
    WH_EACH_ACTOR_IN (actor, threads->actors) {
        struct kept_thread *thread = (void *)actor;
        if (thread->actor.state && thread->actor.state == threads->gil.holder)
            threads->gil_holder = actor;
        actor->shown = NULL; /* the tracer's threads get no other, and can still own a mutex */
        if (thread->is_tracers)
            continue;
        if (thread->has_run || !thread->is_read)
            read_thread(threads, thread, is_thorough);
        else
            revisit_thread(threads, thread);
    }
    for (guint i = threads->actors->len; i-- > 0;)
        if (((struct kept_thread *)threads->actors->pdata[i])->is_tracers)
            g_ptr_array_remove_index(threads->actors, i);
    judge_steadiness(threads, before, threads->gil);
}

void wh_far_threads_forget(struct wh_far_threads *threads)
{
    g_array_set_size(threads->states, 0);
    WH_EACH_ACTOR_IN (actor, threads->actors)
        ((struct kept_thread *)actor)->is_read = false;
}

void wh_far_threads_confirm(struct wh_far_threads *threads)
{
    wh_memory_begin(threads->pid);
    struct wh_far_gil after = wh_far_gil(threads->runtime);
    WH_EACH_ACTOR_IN (actor, threads->actors) {
        struct kept_thread *thread = (void *)actor;
        struct wh_schedule now;
        /* One that has been woken may not have had its turn yet. */
        bool is_woken = actor->awaited.seen.address &&
                        wh_kernel_call(actor->seen.tid).activity == WH_DOING_COMPUTE;
        bool is_alive = note_schedule(threads->pid, thread, &now);
        thread->has_run |= is_woken || !is_alive;
        thread->is_read &= !thread->has_run;
    }
    judge_steadiness(threads, threads->gil, after);
}
