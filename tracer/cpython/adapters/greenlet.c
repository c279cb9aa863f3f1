#include "tracer/cpython/adapters/greenlet.h"

#include "tracer/base/clock.h"
#include "tracer/base/memo.h"
#include "tracer/cpython/frames.h"
#include "tracer/cpython/intent.h"
#include "tracer/cpython/modules.h"
#include "tracer/cpython/object.h"
#include "tracer/cpython/stacks.h"
#include "tracer/state/lifetime.h"
#include "tracer/state/loan.h"
#include "tracer/state/text.h"
#include "tracer/state/waking.h"

#include <string.h>

/* Places in greenlet's table for C, which have been the same since 0.4. */
enum {
    API_TYPE = 0,
    API_EXIT = 2,
    API_GET_CURRENT = 4,
    API_THROW = 5,
    API_SWITCH = 6,
};

enum {
    ACTIVITY_BITS = 8,
    HUB_BITS = 10,
    LIBRARY_FRAMES = 4,
};

struct getter {
    const char *name;
    PyObject *(*get)(PyObject *, void *);
    void *set;
    const char *doc;
    void *closure;
};

static struct {
    PyObject *type, *exit;
    PyObject *(*get_current)(void);
    int (*is_active)(PyObject *); /* the base class's __bool__ */
    const struct getter *dead, *parent, *run;
    struct wh_py_wrapping throw, switch_to;
} module;

/* By address: false if no hub was ever there. */
static bool may_be_hub[1 << HUB_BITS];

/* What a greenlet is */

bool wh_py_is_greenlet(const PyObject *object)
{
    return object && module.type && wh_py.PyType_IsSubtype(wh_py_type(object), module.type);
}

static bool is_dead(PyObject *greenlet)
{
    WH_OWNED *dead = module.dead->get(greenlet, module.dead->closure);
    return dead == wh_py._Py_TrueStruct;
}

static bool is_main(PyObject *greenlet)
{
    WH_OWNED *parent = module.parent->get(greenlet, module.parent->closure);
    return parent == wh_py._Py_NoneStruct;
}

bool wh_py_greenlet_is_unstarted(PyObject *greenlet)
{
    return !module.is_active(greenlet) && !is_dead(greenlet);
}

bool wh_py_package_has_greenlets(const char *name)
{
    WH_OWNED *list =
        module.type ? wh_py_quietly(wh_py.PyObject_CallMethod(module.type, "__subclasses__", NULL))
                    : NULL;
    WH_OWNED *classes = list ? wh_py_quietly(wh_py.PySequence_Tuple(list)) : NULL;
    size_t length = strcspn(name, ".") + 1;
    for (size_t i = 0; classes && name[length - 1] && i < wh_py_tuple_size(classes); i++)
        if (!strncmp(WH_PY_FIELD(char *, wh_py_tuple_items(classes)[i], type_name), name, length))
            return true;
    return false;
}

/* Names */

static bool is_of_type(const PyObject *object, const char *name)
{
    return object && strcmp(WH_PY_FIELD(char *, wh_py_type(object), type_name), name) == 0;
}

static bool read_attribute(PyObject *object, const char *name, char *text)
{
    WH_OWNED *value = wh_py_attribute(object, name);
    return value && wh_py_read_text(NULL, value, text, WH_ROLE_NAME_SIZE);
}

/* A new reference to what it has in its own dictionary, whatever its class has by that name. */
static PyObject *own_member(PyObject *greenlet, const char *name)
{
    WH_OWNED *members = wh_py_quietly(wh_py.PyObject_GenericGetDict(greenlet, NULL));
    return wh_py_new_reference(members ? wh_py.PyDict_GetItemString(members, name) : NULL);
}

/* What it is to run: that of a library's class, or else greenlet's own. */
static PyObject *work_of(PyObject *greenlet)
{
    PyObject *work = own_member(greenlet, "_run")
                         ?: wh_py_quietly(module.run->get(greenlet, module.run->closure));
    PyObject *inner = is_of_type(work, "functools.partial") ? wh_py_attribute(work, "func") : NULL;
    wh_py.Py_DecRef(inner ? work : NULL);
    return inner ?: work;
}

/* By its own name, that of the threading.Thread that it stands for, its function or its class. */
static void name_task(struct wh_live_thread *self, struct wh_live_task *task, PyObject *greenlet)
{
    char name[WH_ROLE_NAME_SIZE], fallback[WH_ROLE_NAME_SIZE];
    WH_OWNED *work = work_of(greenlet);
    bool is_method = is_of_type(work, "method");
    WH_OWNED *function = is_method ? wh_py_attribute(work, "__func__") : NULL;
    WH_OWNED *owner = is_method ? wh_py_attribute(work, "__self__") : NULL;
    PyObject *runs = function ?: work;
    if (!runs || wh_py_type(runs) != wh_py.PyFunction_Type ||
        !wh_py_read_text(NULL, WH_PY_FIELD(PyObject *, wh_py.PyFunction_GetCode(runs), code_name),
                         fallback, sizeof fallback))
        wh_text_copy(fallback, sizeof fallback,
                     is_main(greenlet) ? "main greenlet" : wh_py_type_name(wh_py_type(greenlet)));
    bool has_name = (strcmp(fallback, "_bootstrap") == 0 && read_attribute(owner, "_name", name));
    if (!has_name) {
        WH_OWNED *given = own_member(greenlet, "name");
        has_name = given && wh_py_read_text(NULL, given, name, sizeof name);
    }
    WH_INSIDE;
    wh_task_name(self, task, has_name ? name : fallback, fallback, wh_now());
}

/* Tasks */

static struct wh_live_task *live_task_of(const void *greenlet)
{
    struct wh_live_task *task = wh_task_find(greenlet);
    return task && !task->has_ended ? task : NULL;
}

struct wh_live_task *wh_py_greenlet_task(struct wh_live_thread *self, PyObject *greenlet)
{
    struct wh_live_task *task = live_task_of(greenlet);
    if (!task && (task = wh_task_begin(self, greenlet))) {
        name_task(self, task, greenlet);
        WH_STORE(self->greenlets.alive, self->greenlets.alive + 1);
    }
    return task;
}

static void set_running(struct wh_live_thread *self, struct wh_live_task *task, bool is_in_main)
{
    self->greenlets.running = wh_task_ref(task);
    WH_STORE(self->greenlets.is_in_main, is_in_main);
}

static struct wh_live_task *running_task(const struct wh_live_thread *self)
{
    return wh_task_of(self->greenlets.running);
}

/* The main greenlet has no first switch, nor has one that a fork left running. */
struct wh_live_task *wh_py_running_greenlet(struct wh_live_thread *self)
{
    struct wh_live_task *task = running_task(self);
    if (task || self->greenlets.is_in_hub)
        return task;
    WH_OWNED *current = wh_py_quietly(module.get_current());
    task = current ? wh_py_greenlet_task(self, current) : NULL;
    if (task) {
        set_running(self, task, is_main(current));
        WH_INSIDE;
        wh_task_resume(self, task, wh_now());
    }
    return task;
}

static void end_task(struct wh_live_thread *self, struct wh_live_task *task, uint64_t now)
{
    if (task->actor) {
        struct wh_live_actor *actor = &task->actor->actor;
        /* A pool takes back the place that was taken for it. */
        WH_EACH_LOAN (loan, actor)
            if (wh_loan_is_open(loan) && loan->item == task->handle)
                wh_loan_return(actor, loan->instance, loan->item, now);
    }
    bool is_own = self && (task->thread == self || !task->thread);
    if (is_own)
        WH_STORE(self->greenlets.alive, self->greenlets.alive - (self->greenlets.alive > 0));
    wh_task_end(is_own ? self : NULL, task, now);
}

/* Suspensions */

static bool begins_with_any(const char *name, const char *starts)
{
    for (size_t length; (length = strcspn(starts, " ")); starts += length + !!starts[length])
        if (strncmp(name, starts, length) == 0)
            return true;
    return false;
}

/* A library stands in for the standard one's sleep and sockets, under their names. */
static enum wh_activity find_activity(void)
{
    WH_EACH_PY_FRAME (frame, LIBRARY_FRAMES) {
        char name[32], file[512];
        if (!wh_py_read_text(NULL, WH_PY_FIELD(PyObject *, frame.code, code_name), name,
                             sizeof name) ||
            !wh_py_read_text(NULL, WH_PY_FIELD(PyObject *, frame.code, code_file), file,
                             sizeof file) ||
            !strstr(file, "-packages/"))
            break;
        if (strcmp(name, "sleep") == 0)
            return WH_DOING_SLEEP;
        if (begins_with_any(name + (*name == '_'),
                            "recv send read write connect accept select poll do_handshake "
                            "getaddrinfo gethostby"))
            return WH_DOING_IO;
    }
    return WH_DOING_WAIT;
}

static enum wh_activity activity_at(uint32_t stack)
{
    static struct wh_memo memos[1 << ACTIVITY_BITS];
    uint64_t key = wh_mix(wh_mix(1, stack), wh_era_salt()), activity;
    struct wh_memo *memo = &memos[key >> (64 - ACTIVITY_BITS)];
    if (!wh_memo_get(memo, key, &activity))
        wh_memo_set(memo, key, activity = find_activity());
    return (enum wh_activity)activity;
}

/* What a greenlet was in the midst of, while others run. */
struct absence {
    const void *greenlet;
    bool is_hub, is_main;
    struct wh_green_call *call;
    struct wh_intent intent;
    struct wh_live_actor *acting;
    const void *first_frame;
    const void *sleeps_at;
    uint32_t joined; /* the actor whose end it waits for */
    const void *joined_greenlet;
    uint64_t since_ns;
};

/* Whoever waits for several is waiting for the first of them that has not died. */
static struct wh_live_task *next_to_join(struct wh_live_thread *self, struct wh_green_call *call)
{
    PyObject *all = call->joins;
    if (wh_py_is_greenlet(all))
        return is_dead(all) ? NULL : wh_py_greenlet_task(self, all);
    for (; (ssize_t)call->joined < wh_py.PyObject_Size(all); call->joined++) {
        WH_OWNED *one = wh_py_quietly(wh_py.PySequence_GetItem(all, (ssize_t)call->joined));
        if (wh_py_is_greenlet(one) && !is_dead(one))
            return wh_py_greenlet_task(self, one);
    }
    return NULL;
}

/* The ident of a threading.Thread is its greenlet's address. */
static struct wh_live_task *joined_by(struct wh_live_thread *self, const struct absence *absence)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it is only looked up
    const void *ident = (const void *)absence->intent.awaited.joined;
    return absence->call->joins ? next_to_join(self, absence->call)
           : ident              ? live_task_of(ident)
                                : NULL;
}

static void suspend(struct wh_live_thread *self, struct wh_live_task *task, struct absence *absence)
{
    bool waits = absence->call && absence->intent.is_on;
    struct wh_awaited awaited = absence->intent.awaited;
    uint32_t stack = wh_py_own_stack(wh_py_thread_state(self), WH_FULL_STACK);
    enum wh_activity activity = waits ? WH_DOING_WAIT : activity_at(stack);
    struct wh_live_task *joined = waits ? joined_by(self, absence) : NULL;
    WH_INSIDE;
    absence->since_ns = wh_now();
    wh_task_suspend(self, task, (struct wh_suspension){.stack = stack, .activity = activity},
                    absence->since_ns);
    if (!waits)
        return;
    awaited.stack = stack;
    awaited.timed = absence->call->timed;
    awaited.joined = 0;
    if (joined && wh_task_actor(joined)) {
        task->joined = wh_task_ref(joined);
        absence->joined = joined->actor->actor.id;
        absence->joined_greenlet = joined->handle;
    }
    wh_task_wait(task, &awaited);
    absence->sleeps_at = absence->call->sleeps_at;
    if (absence->sleeps_at)
        wh_sleeper_add(absence->sleeps_at);
}

static struct wh_waker waker_of(const struct absence *absence, bool was_woken, uint64_t now)
{
    struct wh_waker noted = {0};
    if (absence->sleeps_at)
        noted = wh_sleeper_remove(absence->sleeps_at, was_woken, absence->since_ns);
    if (!absence->joined)
        return noted;
    const struct wh_live_task *joined = wh_task_find(absence->joined_greenlet);
    return (struct wh_waker){absence->joined, 0,
                             joined && joined->has_ended ? joined->since_ns : now};
}

/* Switches */

/* A call lies on its greenlet's C stack, which the next greenlet overwrites. */
static void put_call_aside(struct wh_live_thread *self, struct absence *absence)
{
    absence->call = self->greenlets.call;
    if (!absence->call)
        return;
    absence->intent = self->actor.intent;
    absence->acting = self->acting;
    absence->first_frame = self->python.first_frame;
    self->greenlets.call = NULL;
    self->actor.intent = (struct wh_intent){0};
    self->acting = &self->actor;
    self->python.first_frame = NULL;
}

static void take_call_up(struct wh_live_thread *self, const struct absence *absence)
{
    self->greenlets.call = absence->call;
    if (!absence->call)
        return;
    self->actor.intent = absence->intent;
    self->acting = absence->acting;
    self->python.first_frame = absence->first_frame;
}

/* One that ran until now, and made no switch, has died or is killing another. */
static void settle_running(struct wh_live_thread *self, const void *greenlet, uint64_t now)
{
    struct wh_live_task *task = running_task(self);
    if (!task || task->handle == greenlet)
        return;
    if (module.is_active((PyObject *)task->handle))
        wh_task_suspend(self, task, (struct wh_suspension){0}, now);
    else
        end_task(self, task, now);
}

/* An exception may be pending, so this calls nothing that looks for one. */
static void come_back(struct wh_live_thread *self, const struct absence *absence, bool was_woken)
{
    WH_INSIDE;
    uint64_t now = wh_now();
    settle_running(self, absence->greenlet, now);
    struct wh_waker waker = waker_of(absence, was_woken, now);
    struct wh_live_task *task = absence->is_hub ? NULL : live_task_of(absence->greenlet);
    if (task) {
        wh_task_wake(task, waker);
        wh_task_stop_waiting(task,
                             was_woken                               ? WH_WAS_WOKEN
                             : wh_py.PyErr_Occurred() == module.exit ? WH_WAS_CANCELLED
                                                                     : WH_TIMED_OUT,
                             now);
        wh_task_resume(self, task, now);
    }
    set_running(self, task, absence->is_main);
    self->greenlets.is_in_hub = absence->is_hub;
    take_call_up(self, absence);
    if (absence->call)
        self->actor.intent.waited = absence->intent.is_on;
}

static bool is_called_by_package(void)
{
    static __thread const PyObject *plain_code;
    struct wh_py_frame frame = wh_py_innermost();
    char file[512];
    if (!frame.address || frame.code == plain_code)
        return false;
    if (wh_py_read_text(NULL, WH_PY_FIELD(PyObject *, frame.code, code_file), file, sizeof file) &&
        strstr(file, "-packages/"))
        return true;
    plain_code = frame.code;
    return false;
}

/* Within another sort of task, as under asyncio, greenlets are only a way to be suspended. */
static bool has_hub(struct wh_live_thread *self, PyObject *target, bool from_c)
{
    PyObject *hub = WH_LOAD(self->greenlets.hub);
    if (hub && (hub == target || self->greenlets.is_in_hub || !is_dead(hub)))
        return true;
    if (self->tasks.running != running_task(self) || !(from_c || is_called_by_package()) ||
        is_dead(target))
        return hub;
    WH_OWNED *current = wh_py_quietly(module.get_current());
    if (current && current != target && is_main(current)) {
        WH_STORE(may_be_hub[wh_slot_of(target, HUB_BITS)], true);
        WH_STORE(self->greenlets.hub, hub = target);
    }
    return hub;
}

static PyObject *switch_unfollowed(struct wh_live_thread *self, const struct wh_py_call *call)
{
    if (WH_LIKELY(!self->greenlets.call))
        return wh_py_proceed(call);
    struct absence absence = {0};
    put_call_aside(self, &absence);
    PyObject *result = wh_py_proceed(call);
    take_call_up(self, &absence);
    return result;
}

static PyObject *switch_away(struct wh_live_thread *self, const struct wh_py_call *call,
                             bool from_c)
{
    PyObject *target = call->object;
    if (!wh_py_is_greenlet(target) || wh_py.PyErr_Occurred() || !has_hub(self, target, from_c))
        return switch_unfollowed(self, call);
    struct wh_live_task *task = wh_py_running_greenlet(self);
    struct absence absence = {task ? task->handle : NULL, self->greenlets.is_in_hub,
                              .is_main = self->greenlets.is_in_main};
    put_call_aside(self, &absence);
    bool is_to_hub = target == self->greenlets.hub;
    struct wh_live_task *starts = !is_to_hub && wh_py_greenlet_is_unstarted(target)
                                      ? wh_py_greenlet_task(self, target)
                                      : NULL;
    if (task)
        suspend(self, task, &absence);
    if (starts) {
        WH_INSIDE;
        wh_task_resume(self, starts, wh_now());
    }
    set_running(self, starts, false);
    self->greenlets.is_in_hub = is_to_hub;

    PyObject *result = wh_py_proceed(call);
    if (self == wh_current_if_known())
        come_back(self, &absence, result);
    return result;
}

static PyObject *switch_from_python(struct wh_live_thread *self, const struct wh_py_call *call)
{
    return switch_away(self, call, false);
}

static PyObject *switch_by(const struct wh_py_wrapping *wrapping, PyObject *greenlet, void *a,
                           void *b, void *c)
{
    struct wh_live_thread *self = wh_current_if_known();
    struct wh_py_call call = {wrapping, greenlet, {a, b, c}};
    return self ? switch_away(self, &call, true) : wh_py_proceed(&call);
}

static PyObject *switch_from_c(PyObject *greenlet, void *arguments, void *keywords)
{
    return switch_by(&module.switch_to, greenlet, arguments, keywords, NULL);
}

static PyObject *throw_from_c(PyObject *greenlet, void *type, void *value, void *traceback)
{
    return switch_by(&module.throw, greenlet, type, value, traceback);
}

/* One that is still suspended is first run to its end. No record may outlast it, in any thread. */
static PyObject *free_greenlet(PyObject *greenlet, void *a, void *b, void *c, void *d,
                               const struct wh_py_wrapping *wrapping)
{
    struct wh_live_thread *self = wh_current_if_known();
    struct wh_task_ref freed = wh_task_ref(live_task_of(greenlet));
    struct wh_thread_greenlets before = self ? self->greenlets : (struct wh_thread_greenlets){0};
    struct wh_intent intent = self ? self->actor.intent : (struct wh_intent){0};
    bool may_run = before.hub && module.is_active(greenlet);
    struct absence absence = {0};
    if (self)
        put_call_aside(self, &absence);
    if (WH_UNLIKELY(WH_LOAD(may_be_hub[wh_slot_of(greenlet, HUB_BITS)])))
        WH_EACH_THREAD (thread)
            WH_REPLACE(thread->greenlets.hub, &(void *){greenlet}, NULL);
    wrapping->original(greenlet, a, b, c, d);

    struct wh_live_task *task = wh_task_of(freed);
    bool was_busy = wh_busy;
    wh_enter();
    if (task)
        end_task(self, task, wh_now());
    if (may_run) {
        struct wh_live_task *killer = wh_task_of(before.running);
        if (killer)
            wh_task_resume(self, killer, wh_now());
        set_running(self, killer, before.is_in_main);
        self->greenlets.is_in_hub = before.is_in_hub;
        self->actor.intent = intent;
    }
    if (self)
        take_call_up(self, &absence);
    wh_busy = was_busy;
    return NULL;
}

static const struct getter *find_getter(PyObject *type, const char *name)
{
    /* tp_getset is the second member after tp_methods. */
    const struct getter *getter = ((void **)WH_PY_AT(type, type_methods))[2];
    while (getter && getter->name && strcmp(getter->name, name) != 0)
        getter++;
    return getter && getter->name && getter->get ? getter : NULL;
}

void wh_py_patch_greenlet_module(PyObject *greenlet)
{
    enum {
        AS_NUMBER = 6, /* members from tp_dealloc */
        BOOL = 9,
    };
    WH_STORE(wh_py.has_greenlets, true);
    PyObject *capsule = wh_py_module_member(greenlet, "_C_API");
    PyObject *type = wh_py_module_member(greenlet, "greenlet");
    void **table = capsule ? wh_py.PyCapsule_GetPointer(capsule, "greenlet._C_API") : NULL;
    if (capsule && !table)
        wh_py_clear_error();
    if (module.type || !table || table[API_TYPE] != type)
        return;
    void **as_number = ((void ***)WH_PY_AT(type, type_dealloc))[AS_NUMBER];
    module.dead = find_getter(type, "dead");
    module.parent = find_getter(type, "parent");
    module.run = find_getter(type, "run");
    if (!as_number || !as_number[BOOL] || !module.dead || !module.parent || !module.run)
        return;
    module.is_active = as_number[BOOL];
    module.type = type;
    module.exit = table[API_EXIT];
    module.get_current = table[API_GET_CURRENT];
    module.throw.original = table[API_THROW];
    module.switch_to.original = table[API_SWITCH];
    table[API_THROW] = throw_from_c;
    table[API_SWITCH] = switch_from_c;
    wh_py_wrap_methods(type, "switch throw", switch_from_python);
    wh_py_wrap_hot_slot(type, wh_py_layout.at.type_dealloc, free_greenlet);
}
