#include "outside/outside.h"

#include "outside/denial.h"
#include "outside/known.h"
#include "outside/network.h"
#include "outside/proc.h"
#include "outside/python/frames.h"
#include "outside/python/tasks.h"
#include "outside/runtime.h"
#include "outside/scene.h"
#include "tracer/recorder/kernel.h"

#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    MOST_ATTEMPTS = 3,
    MEMORY_SPAN_US = 5 * G_USEC_PER_SEC,
};

struct wh_outside {
    struct wh_outside_facts facts;
    struct wh_proc proc;
    char folder[16]; /* in /proc */
    /* It stays with this program's memory, so it tells of an exec, and of a pid in use again. */
    int memory_file;
    const void *runtime;
    struct wh_py_layout layout;
    struct wh_known *known;
    struct wh_far_threads *threads;
    struct wh_surroundings surroundings;
    bool has_greenlet;
    gint64 forget_at;
};

#define fail(error, code, ...) (g_set_error(error, WH_OUTSIDE_ERROR, code, __VA_ARGS__), false)

void wh_outside_explain_absence(pid_t pid, GError **error)
{
    pid_t owner = wh_proc_process_of(pid);
    struct wh_proc zombie = {0};
    wh_proc_read(pid, &zombie);
    if (owner && owner != pid)
        g_set_error(error, WH_OUTSIDE_ERROR, WH_OUTSIDE_NO_PROCESS,
                    "%d is a thread of process %d. Use --pid %d.", pid, owner, owner);
    else if (zombie.parent)
        g_set_error(error, WH_OUTSIDE_ERROR, WH_OUTSIDE_NO_PROCESS,
                    "process %d has ended, and is a zombie until its parent waits for it. Look at "
                    "the parent, with --pid %d.",
                    pid, zombie.parent);
    else
        g_set_error(
            error, WH_OUTSIDE_ERROR, WH_OUTSIDE_NO_PROCESS,
            "there is no running process %d. Find the pid with `pgrep -a python`. For a process in "
            "a container, use the pid that it has where whoheld runs.",
            pid);
}

/* The kernel checks the rights before the address. */
static bool check_access(struct wh_outside *process, GError **error)
{
    pid_t pid = process->facts.pid;
    g_autofree char *path = g_strdup_printf("/proc/%d/mem", pid);
    char byte;
    struct iovec to = {&byte, 1}, from = {NULL, 1};
    process->memory_file = open(path, O_RDONLY | O_CLOEXEC);
    if (process->memory_file >= 0 &&
        (process_vm_readv(pid, &to, 1, &from, 1, 0) >= 0 || errno == EFAULT))
        return true;
    if (errno == ESRCH || errno == ENOENT)
        return fail(error, WH_OUTSIDE_NOT_PYTHON,
                    "process %d has no memory to read: it is the kernel's, or its first thread has "
                    "ended. Find the Python process with `pgrep -a python`.",
                    pid);
    if (errno != EACCES && errno != EPERM && errno != ENOSYS)
        return fail(error, WH_OUTSIDE_DENIED, "cannot open %s: %s.", path, g_strerror(errno));
    struct wh_standing standing = wh_standing_of(pid, errno);
    g_autofree char *message = wh_explain_denial(&standing);
    return fail(error, WH_OUTSIDE_DENIED, "%s", message);
}

/* Points the code that is shared with the tracer at this process. */
static void turn_to(struct wh_outside *process)
{
    wh_py_layout = process->layout;
    wh_known = process->known;
    wh_kernel_process = process->folder;
}

struct wh_outside *wh_outside_open(pid_t pid, GError **error)
{
    g_autoptr(wh_outside) process = g_new0(struct wh_outside, 1);
    process->facts.pid = pid;
    process->memory_file = -1;
    process->known = wh_known_new();
    g_snprintf(process->folder, sizeof process->folder, "%d", pid);
    if (wh_proc_process_of(pid) != pid || !wh_proc_read(pid, &process->proc)) {
        wh_outside_explain_absence(pid, error);
        return NULL;
    }
    if (!check_access(process, error))
        return NULL;

    turn_to(process);
    wh_memory_begin(pid);
    g_autoptr(GArray) mappings = wh_mappings_read(pid);
    process->runtime = wh_find_runtime(&process->facts, mappings, error);
    if (!process->runtime)
        return NULL;
    process->layout = wh_py_layout;
    g_autofree char *status = wh_proc_file(pid, "status", NULL, NULL);
    process->facts.inner_pid = wh_proc_inner_id(status) ?: pid;
    process->facts.has_tracer = wh_mappings_have(mappings, "/libwhoheld.so");
    process->has_greenlet = wh_mappings_have(mappings, "/_greenlet.");
    process->threads = wh_far_threads_new(pid, process->runtime, process->facts.has_tracer);
    return g_steal_pointer(&process);
}

const struct wh_outside_facts *wh_outside_facts(const struct wh_outside *process)
{
    return &process->facts;
}

void wh_outside_free(struct wh_outside *process)
{
    if (!process)
        return;
    if (wh_kernel_process == process->folder)
        wh_kernel_process = "self";
    if (process->memory_file >= 0)
        close(process->memory_file);
    g_clear_pointer(&process->threads, wh_far_threads_free);
    wh_surroundings_clear(&process->surroundings);
    wh_known_free(process->known);
    g_free(process);
}

/* Looks */

/* An address may have gone to a new object that passes the checks, so none is trusted for long. */
static void forget_if_due(struct wh_outside *process)
{
    gint64 now = g_get_monotonic_time();
    struct wh_known *known = process->known;
    known->is_cut = false;
    if (now < process->forget_at)
        return;
    process->forget_at = now + MEMORY_SPAN_US;
    GHashTable *tables[] = {known->types, known->codes, known->names, known->modules};
    for (size_t i = 0; i < WH_LENGTH(tables); i++)
        g_hash_table_remove_all(tables[i]);
    wh_far_threads_forget(process->threads);
}

static void free_task(void *task)
{
    wh_far_actor_clear(task);
    g_free(task);
}

static void show_actors(GPtrArray *shown, GPtrArray *actors)
{
    WH_EACH_ACTOR_IN (actor, actors) {
        actor->shown = g_memdup2(&actor->seen, sizeof actor->seen);
        actor->shown->thread = actor->loop_thread ? actor->loop_thread->shown : NULL;
        g_ptr_array_add(shown, actor->shown);
    }
}

/* What was left unread could be a better claim, or a thread that can run. */
static void mark_steady(struct wh_look *look, GPtrArray *threads, GPtrArray *tasks, bool is_whole)
{
    look->is_steady = is_whole;
    WH_EACH_ACTOR_IN (thread, threads) {
        thread->shown->is_steady = is_whole && thread->seen.is_steady;
        look->is_steady &= thread->seen.is_steady;
    }
    WH_EACH_ACTOR_IN (task, tasks)
        task->shown->is_steady =
            task->shown->thread ? task->shown->thread->is_steady : look->is_steady;
}

/* A greenlet's frames do not lead back to the start of the main thread. */
static bool is_in_greenlet(const GPtrArray *threads)
{
    const struct wh_far_actor *main = threads->len ? threads->pdata[0] : NULL;
    const struct wh_far_frame *outermost =
        main ? wh_far_frame(main->frames, main->frames->len - 1) : NULL;
    return outermost && strcmp(outermost->function->name, "<module>") != 0 &&
           !wh_far_frame_is(outermost, "runpy", NULL) &&
           !wh_far_frame_is(outermost, "threading", NULL);
}

static struct wh_look *look_once(struct wh_outside *process, bool is_thorough)
{
    struct wh_far_threads *threads = process->threads;
    struct wh_look *look = wh_look_new();
    g_autoptr(GPtrArray) tasks = g_ptr_array_new_with_free_func(free_task);
    forget_if_due(process);
    int home = wh_network_enter(threads->pid);
    wh_far_threads_read(threads, is_thorough);
    wh_network_leave(home);
    if (is_thorough)
        look->is_cut =
            !wh_far_find_tasks(process->runtime, threads->states, threads->actors, tasks);
    show_actors(look->threads, threads->actors);
    show_actors(look->tasks, tasks);
    wh_compose_scene(look, threads, tasks, &process->surroundings, is_thorough);

    look->is_in_greenlet = process->has_greenlet && is_in_greenlet(threads->actors);
    look->has_gil = threads->gil.is_enabled;
    look->gil_holder = threads->gil_holder ? threads->gil_holder->shown : NULL;
    look->gil_switches = threads->gil.switches;
    look->switch_interval_ns = threads->gil.interval_ns;
    bool is_whole = !wh_memory_is_spent();
    process->forget_at = is_whole ? process->forget_at : 0;
    look->is_cut |= !is_whole || process->known->is_cut;
    if (is_thorough)
        wh_far_threads_confirm(threads);
    mark_steady(look, threads->actors, tasks, is_whole);
    return look;
}

/* Another look helps only where a wait with no end, or its holder, may have been torn. */
static guint count_doubts(const struct wh_look *look)
{
    guint doubts = 0;
    for (guint i = 0; i < look->holds->len; i++) {
        const struct wh_seen_actor *holder =
            g_array_index(look->holds, struct wh_seen_hold, i).holder;
        doubts += !holder->is_steady && holder->wait.instance && !holder->wait.timed;
    }
    return doubts + (look->gil_holder && look->gil_holder->wait.instance && !look->is_steady);
}

struct wh_look *wh_outside_look(struct wh_outside *process, enum wh_thoroughness thoroughness,
                                GError **error)
{
    bool is_thorough = thoroughness == WH_THOROUGH_LOOK;
    turn_to(process);
    g_autoptr(wh_look) best = look_once(process, is_thorough);
    for (int attempts = 1;
         is_thorough && attempts < MOST_ATTEMPTS && !best->is_cut && count_doubts(best);
         attempts++) {
        struct wh_look *next = look_once(process, true);
        bool is_better = count_doubts(next) <= count_doubts(best);
        wh_look_free(is_better ? best : next);
        best = is_better ? next : best;
    }

    struct wh_proc now;
    char byte;
    pid_t pid = process->facts.pid;
    bool is_alive = wh_proc_read(pid, &now) && now.start == process->proc.start;
    if (!is_alive || !best->threads->len ||
        pread(process->memory_file, &byte, 1, (off_t)process->runtime) != 1) {
        g_set_error(error, WH_OUTSIDE_ERROR, WH_OUTSIDE_ENDED,
                    "process %d %s while it was being read.", pid,
                    is_alive ? "ended or started another program" : "ended");
        return NULL;
    }
    best->is_stopped = now.stopped;
    return g_steal_pointer(&best);
}
