#include "outside/python/names.h"

#include "outside/known.h"
#include "outside/python/classes.h"
#include "outside/python/frames.h"
#include "outside/python/interpreter.h"
#include "outside/python/locks.h"

enum {
    MOST_FRAMES = 12,
    MOST_LOCALS = 32,
    MOST_NAMES = 128,
    MOST_ITEMS = 8192,
    PART_SIZE = 80,
};

/* The later ones say more of which object it is. */
enum rank {
    NO_NAME,
    PARAMETER,
    LOCAL,
    IN_LOCAL_CONTAINER,
    UNUSED_ATTRIBUTE, /* which the frame's code does not name */
    FIRM,
};

struct name_search {
    const struct wh_far_instance *instance;
    const struct wh_far_frame *frame;
    const PyObject *names[MOST_NAMES]; /* that the frame's code uses */
    size_t name_count;
    enum rank rank;
    char name[2 * PART_SIZE + 4];
};

static bool is_target(const struct name_search *search, const PyObject *object)
{
    return object && (object == search->instance->object || object == search->instance->wrapper);
}

static bool is_used(const struct name_search *search, const struct wh_far_items *item)
{
    for (size_t i = 0; i < search->name_count; i++)
        if (search->names[i] == item->key)
            return true;
    return item->slot_name;
}

/* What follows the name if the value is the target or has it; else NULL. */
static const char *suffix_for(const struct name_search *search, const PyObject *value)
{
    if (is_target(search, value) || is_target(search, wh_far_lock_in(value).object))
        return "";
    struct wh_far_items items = wh_far_elements(value);
    while (items.count <= MOST_ITEMS && wh_far_next(&items))
        if (is_target(search, items.value))
            return "[]";
    return NULL;
}

/* Of like locals, the outermost frame's is the likeliest to be where the object was made. */
static void offer(struct name_search *search, enum rank rank, const char *owner,
                  const struct wh_far_items *item, const char *suffix)
{
    char name[PART_SIZE];
    wh_far_key(item, name, sizeof name);
    bool is_better = rank > search->rank || (rank == search->rank && rank < UNUSED_ATTRIBUTE);
    if (!is_better || !*name || strcmp(name, "self") == 0)
        return;
    search->rank = rank;
    g_snprintf(search->name, sizeof search->name, "%.72s%s%s%s", owner, *owner ? "." : "", name,
               suffix);
}

/* For `self`, the class that defines the running method: Handler.lock, whatever the subclass. */
static const char *class_name(const struct name_search *search, const PyObject *first)
{
    const PyObject *found = first, *code = search->frame->code;
    WH_EACH_FAR_CLASS (class, first) {
        const PyObject *method =
            wh_far_find_name(wh_far_members(class), WH_FAR_FIELD(PyObject *, code, code_name));
        if (WH_FAR_FIELD(PyObject *, method, function_code) == code)
            found = class;
    }
    return wh_far_type_name(found) ?: "";
}

static const char *suffix_of_item(const struct name_search *search, const struct wh_far_items *item)
{
    return is_target(search, item->value) ? ""
           : is_used(search, item)        ? suffix_for(search, item->value)
                                          : NULL;
}

static void try_items(struct name_search *search, struct wh_far_items items, const PyObject *class,
                      const char *module)
{
    while (search->rank < FIRM && items.index < MOST_ITEMS && wh_far_next(&items)) {
        const char *suffix = suffix_of_item(search, &items);
        bool is_firm = suffix && (!class || is_used(search, &items));
        if (suffix)
            offer(search, is_firm ? FIRM : UNUSED_ATTRIBUTE,
                  class ? class_name(search, class) : module, &items, suffix);
    }
}

static void try_attributes(struct name_search *search, const struct wh_far_items *variable)
{
    const PyObject *owner = variable->value;
    enum wh_far_class sort = wh_far_class(owner);
    if (is_target(search, owner) || is_target(search, wh_far_lock_in(owner).object))
        return;
    if (sort == WH_FAR_MODULE) {
        char module[PART_SIZE];
        wh_far_key(variable, module, sizeof module);
        try_items(search, wh_far_attributes(owner), NULL, module);
        return;
    }
    const PyObject *first = sort == WH_FAR_TYPE ? owner : wh_far_type(owner);
    if (sort != WH_FAR_TYPE)
        try_items(search, wh_far_attributes(owner), first, NULL);
    WH_EACH_FAR_CLASS (class, first)
        try_items(search, wh_far_members(class), first, NULL);
}

static void try_frame(struct name_search *search, const struct wh_far_frame *frame)
{
    search->frame = frame;
    search->name_count = 0;
    WH_EACH_FAR (name, wh_far_elements(WH_FAR_FIELD(PyObject *, frame->code, code_names))) {
        if (search->name_count == MOST_NAMES)
            break;
        search->names[search->name_count++] = name.value;
    }

    size_t parameters = WH_FAR_FIELD(unsigned, frame->code, code_parameters);
    for (size_t i = 0; i < wh_min(wh_far_local_count(frame->code), MOST_LOCALS); i++) {
        struct wh_far_items local = {.key = wh_far_local_name(frame->code, i),
                                     .value = wh_far_local(frame, i)};
        try_attributes(search, &local);
        const char *suffix = wh_far_is_library(frame) ? NULL : suffix_for(search, local.value);
        if (suffix)
            offer(search,
                  i < parameters ? PARAMETER
                  : *suffix      ? IN_LOCAL_CONTAINER
                                 : LOCAL,
                  "", &local, suffix);
    }
    struct wh_far_items globals =
        wh_far_entries(WH_FAR_FIELD(PyObject *, frame->address, frame_globals));
    try_items(search, globals, NULL, "");
    while (search->rank < FIRM && globals.index < MOST_ITEMS && wh_far_next(&globals))
        if (is_used(search, &globals))
            try_attributes(search, &globals);
}

/* A queue's name for its own mutex says nothing, nor does a Thread's for its arguments. */
static bool is_plumbing(const struct name_search *search, const struct wh_far_frame *frame)
{
    if (!wh_far_is_library(frame) && !g_str_has_prefix(frame->module, "asyncio."))
        return false;
    const PyObject *self = wh_far_self(frame);
    return !self || is_target(search, self) || wh_far_class(self) != WH_FAR_OTHER ||
           strcmp(frame->function->name, "run") == 0 ||
           g_str_has_prefix(frame->function->name, "_bootstrap");
}

static void try_actor(struct name_search *search, const struct wh_far_actor *actor)
{
    for (guint depth = 0; actor && depth < MOST_FRAMES && search->rank < FIRM; depth++) {
        const struct wh_far_frame *frame = wh_far_frame(actor->frames, depth);
        /* That only passes arguments on, and beyond it are the parent's frames. */
        if (!frame || wh_far_frame_is(frame, "multiprocessing.process", NULL))
            return;
        if (!is_plumbing(search, frame))
            try_frame(search, frame);
    }
}

const char *wh_far_name(const struct wh_far_instance *instance, const struct wh_far_actor *waiter,
                        const struct wh_far_actor *holder, const GPtrArray *others)
{
    struct name_search search = {.instance = instance};
    try_actor(&search, waiter);
    try_actor(&search, holder);
    for (guint i = 0; others && i < others->len && search.rank <= PARAMETER; i++)
        if (others->pdata[i] != waiter && others->pdata[i] != holder)
            try_actor(&search, others->pdata[i]);
    return search.rank ? wh_known_text(search.name) : NULL;
}

const char *wh_far_stream_name(const void *runtime, const PyObject *buffer)
{
    static const char *const names[] = {"sys.stdout", "sys.stderr"};
    for (size_t i = 0; i < WH_LENGTH(names); i++) {
        const PyObject *stream = wh_far_sys_member(runtime, names[i] + strlen("sys."));
        if (WH_FAR(PyObject *, wh_far_field_of_class(stream, WH_FAR_BUFFERED_FILE)) == buffer)
            return names[i];
    }
    return NULL;
}
