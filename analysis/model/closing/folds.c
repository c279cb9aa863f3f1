/* Folds the accounts of one creation line into one resource, and names it. */
#include "analysis/model/closing/closing.h"
#include "analysis/model/words.h"

#include <inttypes.h>
#include <string.h>

static char *fold_key(const struct wh_resource *unfolded)
{
    GString *key = g_string_new(NULL);
    g_string_printf(key, "%d %u %p %p", unfolded->kind, unfolded->capacity,
                    (const void *)unfolded->name,
                    (const void *)unfolded->type); /* text is interned */
    if (wh_kind_row(unfolded->kind).category == WH_CATEGORY_GIL) {
        g_string_append_printf(key, " #%u", unfolded->id);
    } else if (unfolded->storage) {
        g_string_append_printf(key, " %p+%" PRIx64, (const void *)unfolded->storage->library,
                               unfolded->storage->address);
    } else {
        const struct wh_stack *known_by = wh_stack_site_frame(unfolded->site);
        for (const struct wh_stack *frame = unfolded->site; frame; frame = frame->caller) {
            /* The library makes the locks of a compound on different lines. */
            if (frame == known_by || !wh_has(unfolded, WH_IS_COMPOUND))
                g_string_append_printf(key, " %p:%u+%" PRIx64, (const void *)frame->function->file,
                                       frame->line, frame->function->address);
            if (frame == known_by)
                break;
        }
    }
    return g_string_free(key, FALSE);
}

/* A C++ function's can fill several lines. */
static int length_before_parameters(const char *name)
{
    const char *list = name;
    while ((list = strchr(list, '(')) && g_str_has_prefix(list, "(anonymous"))
        list++;
    return (int)(list ? (size_t)(list - name) : strlen(name));
}

/* By its variable, else by the nearest function with a symbol, else by an address. */
static char *native_label(const struct wh_resource *resource)
{
    const char *kind = wh_kind_name(resource->kind);
    const struct wh_stack *frame = resource->site;
    while (wh_is_c_frame(frame) && !frame->function->has_symbol)
        frame = frame->caller;
    const struct wh_function *place = resource->storage ?: resource->site->function;
    g_autofree char *library = g_path_get_basename(place->library);
    if (resource->storage && place->has_symbol)
        return g_strdup_printf("%s (%s)", place->name, library);
    if (wh_is_c_frame(frame) && frame->function->library == place->library)
        return g_strdup_printf("%s in %.*s (%s)", kind,
                               length_before_parameters(frame->function->name),
                               frame->function->name, library);
    return g_strdup_printf("%s at %s+%s", kind, library, place->name);
}

static char *file_lock_label(const struct wh_resource *resource)
{
    g_autofree char *place = wh_frame_place(resource->site_frame);
    if (!wh_is_c_frame(resource->site) || resource->site == resource->site_frame)
        return g_strdup_printf("lock on a file (first used at %s)", place);
    g_autofree char *library = g_path_get_basename(resource->site->function->library);
    return g_strdup_printf("lock on a file (%s, first used at %s)", library, place);
}

static char *label_of(const struct wh_resource *resource)
{
    if (*resource->name)
        return g_strdup(resource->name);
    if (wh_wording_of(resource->kind)->label)
        return g_strdup(wh_wording_of(resource->kind)->label);
    if (wh_has(resource, WH_BELONGS_TO_PROCESS))
        return file_lock_label(resource);
    if (resource->storage || wh_is_c_frame(resource->site))
        return native_label(resource);
    const char *type = *resource->type ? resource->type : wh_wording_of(resource->kind)->type ?: wh_kind_name(resource->kind);
    if (!resource->site)
        return g_strdup(type);
    g_autofree char *place = wh_frame_place(resource->site_frame);
    return g_strdup_printf("%s at %s", type, place);
}

/* Other locks are named after the program's code, but a file's lock after its path. */
static bool is_named_by_path(const struct wh_resource_event *resource)
{
    return wh_kind_has(resource->kind, WH_NAMED_BY_PATH) &&
           !g_regex_match_simple("^(sys\\.std(out|err)|<stdin>|descriptor \\d+)$", resource->name,
                                 G_REGEX_RAW, 0);
}

/* A resource with nothing but what tells it from others. */
static struct wh_resource identity_of(struct wh_closing *closing,
                                      const struct wh_resource_event *event)
{
    struct wh_recording *recording = closing->process->recording;
    /* A compound's name is that of a lock in it. */
    bool is_nameless = wh_kind_has(event->kind, WH_IS_COMPOUND) ||
                       (!recording->options.verbatim && is_named_by_path(event));
    return (struct wh_resource){
        .id = event->resource,
        .kind = event->kind,
        .name = wh_intern(recording, is_nameless ? "" : event->name),
        .type = wh_intern(recording, event->type),
        .site = wh_stack_by_id(closing, event->site),
        .storage = wh_function_by_id(closing, event->storage),
        .capacity = event->capacity,
        .adopted = event->adopted,
    };
}

static struct wh_resource *new_fold(struct wh_process *process, const struct wh_resource *first)
{
    struct wh_resource *resource = wh_resource_add(process);
    resource->id = first->id;
    resource->kind = first->kind;
    resource->category = wh_kind_row(first->kind).category;
    resource->name = first->name;
    resource->type = first->type;
    resource->site = first->site;
    resource->site_frame = wh_stack_site_frame(first->site);
    resource->storage = first->storage;
    resource->capacity = first->capacity;
    resource->adopted = first->adopted;
    g_autofree char *label = label_of(resource);
    resource->label = wh_intern(process->recording, label);
    return resource;
}

/* Depths go in as changes, so that sorting and summing them gives the depth of the whole fold. */
static void merge_depths(struct wh_closing *closing, GArray *changes, const GArray *depths)
{
    uint64_t before = 0;
    WH_EACH_IN (struct wh_depth, point, depths) {
        struct wh_depth change = {wh_since_start(closing, point->from_ns),
                                  wh_since_start(closing, point->at_ns), point->depth - before,
                                  point->max_depth, point->full_ns};
        g_array_append_val(changes, change);
        before = point->depth;
    }
}

void wh_note_taker(struct wh_resource *lock, const struct wh_thread *taker, bool had_others)
{
    lock->had_other_takers |= had_others || (lock->taker && lock->taker->tid != taker->tid);
    lock->taker = taker;
}

static void merge(struct wh_closing *closing, struct wh_resource *into,
                  const struct wh_resource_account *unfolded)
{
    uint64_t instances = unfolded->definition.instances;
    into->instances = wh_has(into, WH_IS_COMPOUND) ? MAX(into->instances, instances)
                                                   : into->instances + instances;
    if (unfolded->definition.holder_pid)
        wh_note_taker(into,
                      wh_stand_in_for(closing->process, unfolded->definition.holder_pid,
                                      unfolded->definition.holder_name),
                      unfolded->had_other_takers);
    into->waits_only |= unfolded->definition.waits_only;
    for (size_t i = 0; i < G_N_ELEMENTS(into->histograms); i++)
        wh_histogram_merge(&into->histograms[i], &unfolded->histograms[i]);
    wh_series_merge(&into->wait_series, &unfolded->wait_series);
    into->queue.depth += unfolded->queue.depth;
    into->queue.max_depth = MAX(into->queue.max_depth, unfolded->queue.max_depth);
    into->queue.stay_ns += unfolded->queue.stay_ns;
    into->queue.full_ns += unfolded->queue.full_ns;
    wh_growth_merge(&into->queue.growth, &unfolded->queue.growth);
    if (into->queue.depths)
        merge_depths(closing, into->queue.depths, unfolded->queue.depths);
}

void wh_close_folds(struct wh_closing *closing)
{
    g_autoptr(GPtrArray) resources = wh_in_order_of_ids(closing->ledger->resources);
    g_autoptr(GHashTable) folds = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    WH_EACH (const struct wh_resource_account, unfolded, resources) {
        struct wh_resource identity = identity_of(closing, &unfolded->definition);
        char *key = fold_key(&identity);
        struct wh_resource *fold =
            g_hash_table_lookup(folds, key) ?: new_fold(closing->process, &identity);
        g_hash_table_insert(folds, key, fold);
        merge(closing, wh_add_by_id(closing->resources, identity.id, fold), unfolded);
    }
}
