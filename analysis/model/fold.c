/* Folds the families of one creation line into one resource, and names it. */
#include "analysis/model/ledger.h"
#include "analysis/model/words.h"

#include <inttypes.h>

static enum wh_category category_of(enum wh_kind kind)
{
    switch (kind) {
    case WH_KIND_GIL:
    case WH_KIND_WORLD:
        return WH_CATEGORY_GIL;
    case WH_KIND_LOCK:
    case WH_KIND_RLOCK:
    case WH_KIND_MUTEX:
    case WH_KIND_RWLOCK:
    case WH_KIND_OBJECT_LOCK:
    case WH_KIND_FILE_LOCK:
    case WH_KIND_IMPORT_LOCK:
    case WH_KIND_PROCESS_LOCK:
    case WH_KIND_INTERNAL_LOCK:
        return WH_CATEGORY_LOCK;
    case WH_KIND_QUEUE:
    case WH_KIND_SIMPLE_QUEUE:
    case WH_KIND_EXECUTOR:
    case WH_KIND_PROCESS_QUEUE:
        return WH_CATEGORY_QUEUE;
    default:
        return WH_CATEGORY_SYNC;
    }
}

static char *fold_key(const struct wh_resource *family)
{
    GString *key = g_string_new(NULL);
    g_string_printf(key, "%d %u %p %p", family->kind, family->capacity, (const void *)family->name,
                    (const void *)family->type); /* text is interned */
    if (category_of(family->kind) == WH_CATEGORY_GIL) {
        g_string_append_printf(key, " #%u", family->id);
    } else if (family->storage) {
        g_string_append_printf(key, " %p+%" PRIx64, (const void *)family->storage->library,
                               family->storage->address);
    } else {
        const struct wh_stack *known_by = wh_stack_site_frame(family->site);
        for (const struct wh_stack *frame = family->site; frame; frame = frame->caller) {
            /* One process queue is several locks, which the library makes on different lines. */
            if (frame == known_by || family->kind != WH_KIND_PROCESS_QUEUE)
                g_string_append_printf(key, " %p:%u+%" PRIx64, (const void *)frame->function->file,
                                       frame->line, frame->function->address);
            if (frame == known_by)
                break;
        }
    }
    return g_string_free(key, FALSE);
}

static bool is_native(const struct wh_stack *frame)
{
    return frame && frame->function->provenance == WH_CODE_NATIVE;
}

/* By its variable, else by the nearest function with a symbol, else by an address. */
static char *native_label(const struct wh_resource *resource)
{
    const char *kind = wh_kind_name(resource->kind);
    const struct wh_stack *frame = resource->site;
    while (is_native(frame) && !frame->function->has_symbol)
        frame = frame->caller;
    const struct wh_function *place = resource->storage ?: resource->site->function;
    g_autofree char *library = g_path_get_basename(place->library);
    if (resource->storage && place->has_symbol)
        return g_strdup_printf("%s (%s)", place->name, library);
    if (is_native(frame) && frame->function->library == place->library)
        return g_strdup_printf("%s in %s (%s)", kind, frame->function->name, library);
    return g_strdup_printf("%s at %s+%s", kind, library, place->name);
}

static char *label_of(const struct wh_resource *resource)
{
    if (*resource->name)
        return g_strdup(resource->name);
    if (resource->category == WH_CATEGORY_GIL)
        return g_strdup(resource->kind == WH_KIND_GIL ? "GIL" : "stop-the-world");
    if (resource->storage || is_native(resource->site))
        return native_label(resource);
    const char *type = *resource->type ? resource->type : wh_kind_name(resource->kind);
    if (!resource->site)
        return g_strdup(type);
    g_autofree char *place = wh_frame_place(resource->site_frame);
    return g_strdup_printf("%s at %s", type, place);
}

static struct wh_resource *new_fold(struct wh_process *process, const struct wh_resource *first)
{
    struct wh_resource *resource = g_new(struct wh_resource, 1);
    wh_resource_init(resource, process);
    resource->id = first->id;
    resource->kind = first->kind;
    resource->category = category_of(first->kind);
    resource->name = first->name;
    resource->type = first->type;
    resource->site = first->site;
    resource->site_frame = wh_stack_site_frame(first->site);
    resource->storage = first->storage;
    resource->capacity = first->capacity;
    resource->adopted = first->adopted;
    g_autofree char *label = label_of(resource);
    resource->label = wh_intern(process->recording, label);
    g_ptr_array_add(process->resources, resource);
    return resource;
}

/* Depths go in as changes, so that sorting and summing them gives the depth of the whole fold. */
static void merge_depths(GArray *changes, GArray *depths)
{
    uint64_t before = 0;
    WH_EACH_IN (struct wh_depth, point, depths) {
        struct wh_depth change = {point->at_ns, point->depth - before, point->max_depth};
        g_array_append_val(changes, change);
        before = point->depth;
    }
}

static void merge(struct wh_resource *into, const struct wh_resource *family)
{
    into->instances = into->kind == WH_KIND_PROCESS_QUEUE ? MAX(into->instances, family->instances)
                                                          : into->instances + family->instances;
    into->waits_only |= family->waits_only;
    for (size_t i = 0; i < G_N_ELEMENTS(into->histograms); i++)
        wh_histogram_merge(&into->histograms[i], &family->histograms[i]);
    wh_series_merge(&into->wait_series, &family->wait_series);
    into->queue.depth += family->queue.depth;
    into->queue.max_depth = MAX(into->queue.max_depth, family->queue.max_depth);
    into->queue.stay_ns += family->queue.stay_ns;
    into->queue.full_ns += family->queue.full_ns;
    if (into->queue.depths)
        merge_depths(into->queue.depths, family->queue.depths);
}

static int by_id(const void *a, const void *b)
{
    return WH_COMPARE((*(struct wh_resource *const *)a)->id, (*(struct wh_resource *const *)b)->id);
}

void wh_fold_families(struct wh_ledger *ledger)
{
    g_autoptr(GPtrArray) families = g_ptr_array_new();
    WH_EACH_VALUE (struct wh_resource_family, family, ledger->families)
        g_ptr_array_add(families, family);
    g_ptr_array_sort(families, by_id);

    g_autoptr(GHashTable) folds = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    WH_EACH (struct wh_resource_family, family, families) {
        if (family->resource.kind == WH_KIND_PROCESS_QUEUE) /* the name is that of a lock in it */
            family->resource.name = wh_intern(ledger->process.recording, "");
        char *key = fold_key(&family->resource);
        family->folded =
            g_hash_table_lookup(folds, key) ?: new_fold(&ledger->process, &family->resource);
        g_hash_table_insert(folds, key, family->folded);
        merge(family->folded, &family->resource);
    }
}
