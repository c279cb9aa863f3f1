/* The ids of stacks, resources and instances, and what is gathered for the next keyframe. */
#include "cli/sampling/ctf.h"
#include "cli/sampling/sampled.h"

enum {
    /* Past this many in a keyframe, only what lasted for several looks is an example. */
    MANY_EXAMPLES = 128,
    MANY_INSTANCES = 4096,
};

static const uint64_t LASTING_NS = 30 * WH_MILLISECOND_NS;

static guint hash_instance(const void *instance)
{
    return g_int64_hash(&((const struct wh_sampled_instance *)instance)->address);
}

static gboolean same_instance(const void *first, const void *second)
{
    const struct wh_sampled_instance *a = first, *b = second;
    return a->kind == b->kind && a->address == b->address;
}

static void free_instance(void *instance)
{
    g_ptr_array_unref(((struct wh_sampled_instance *)instance)->holds);
    g_free(instance);
}

void wh_records_init(struct wh_sampled *sampled)
{
    sampled->instances = g_hash_table_new_full(hash_instance, same_instance, free_instance, NULL);
    sampled->resources = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    sampled->tallies = WH_ARRAY_OF(struct wh_event);
    sampled->examples = WH_ARRAY_OF(struct wh_event);
    sampled->tally_rows =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    sampled->texts = g_string_chunk_new(256);
    sampled->defined_stacks = g_hash_table_new(NULL, NULL);
    sampled->defined_functions = g_hash_table_new(NULL, NULL);
    sampled->named_stacks = g_hash_table_new(NULL, NULL);
}

uint32_t wh_stack_id(struct wh_sampled *sampled, const struct wh_seen_stack *stack)
{
    if (!stack)
        return 0;
    g_hash_table_add(sampled->named_stacks, (void *)stack);
    return stack->id + WH_STACK_CUT;
}

struct wh_event *wh_tally(struct wh_sampled *sampled, const struct wh_event *key)
{
    GByteArray *fields = g_byte_array_append(g_byte_array_new(), &(guint8){key->type}, 1);
    wh_ctf_put_fields(fields, key);
    g_autoptr(GBytes) bytes = g_byte_array_free_to_bytes(fields);
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(sampled->tally_rows, bytes));
    if (!place) {
        place = g_array_append_vals(sampled->tallies, key, 1)->len;
        g_hash_table_insert(sampled->tally_rows, g_steal_pointer(&bytes), GUINT_TO_POINTER(place));
    }
    return &g_array_index(sampled->tallies, struct wh_event, place - 1);
}

void wh_add_example(struct wh_sampled *sampled, const struct wh_event *example,
                    uint64_t duration_ns)
{
    if (!duration_ns)
        return;
    if (sampled->examples->len < MANY_EXAMPLES || duration_ns >= LASTING_NS) {
        g_array_append_vals(sampled->examples, example, 1);
        return;
    }
    struct wh_dropped_event *dropped = &wh_tally(sampled, WH_EVENT_OF(dropped, 0))->dropped;
    ++*(example->type == WH_EVENT_wait ? &dropped->waits : &dropped->others);
}

/* Nothing tells where an object was made. So one is known by its name, or else by its first use. */
static struct wh_sampled_resource *resource_for(struct wh_sampled *sampled,
                                                const struct wh_seen_instance *seen,
                                                const struct wh_seen_stack *site)
{
    g_autofree char *key =
        g_strdup_printf("%d %u %p %p %p", seen->kind, seen->capacity, (const void *)seen->name,
                        (const void *)seen->type, seen->name ? NULL : (const void *)site);
    struct wh_sampled_resource *resource = g_hash_table_lookup(sampled->resources, key);
    if (!resource) {
        resource = g_new(struct wh_sampled_resource, 1);
        *resource = (struct wh_sampled_resource){{++sampled->last_id, seen->kind, seen->name,
                                                  seen->type, .capacity = seen->capacity,
                                                  .waits_only = true, .adopted = true},
                                                 .site = site};
        g_hash_table_insert(sampled->resources, g_steal_pointer(&key), resource);
    }
    return resource;
}

/* Another object can come to have the address of one that has been out of sight. */
static bool is_another(const struct wh_sampled *sampled, const struct wh_sampled_instance *instance,
                       const struct wh_seen_instance *seen)
{
    const struct wh_resource_event *known = &instance->resource->event;
    return instance->seen_ns < sampled->thorough_ns && !instance->holds->len &&
           (known->name != seen->name || known->type != seen->type ||
            instance->shared.inode != seen->inode);
}

static void note_taker(struct wh_sampled_resource *resource, pid_t taker)
{
    if (taker && resource->event.holder_pid != (uint32_t)taker) {
        resource->event.holder_pid = (uint32_t)taker;
        resource->is_defined = false;
    }
}

struct wh_sampled_instance *wh_instance_of(struct wh_sampled *sampled,
                                           const struct wh_seen_instance *seen,
                                           const struct wh_seen_stack *site)
{
    struct wh_sampled_instance key = {.kind = seen->kind, .address = seen->address};
    struct wh_sampled_instance *instance = g_hash_table_lookup(sampled->instances, &key);
    if (!instance) {
        key.holds = g_ptr_array_new();
        g_hash_table_add(sampled->instances, instance = g_memdup2(&key, sizeof key));
    }
    if (!instance->id || is_another(sampled, instance, seen)) {
        instance->id = ++sampled->last_id;
        instance->resource = resource_for(sampled, seen, site);
        instance->resource->event.instances++;
        instance->resource->is_defined = false;
        instance->shared =
            (struct wh_shared_event){wh_resource_id(instance), instance->id, seen->device,
                                     seen->inode, .offset = seen->offset};
    }
    note_taker(instance->resource, seen->holder_pid);
    instance->depth = seen->depth;
    instance->holder_has_ended = seen->holder_has_ended;
    instance->seen_ns = sampled->now_ns;
    return instance;
}

struct wh_sampled_instance *wh_gil_of(struct wh_sampled *sampled)
{
    enum wh_kind kind = sampled->has_gil ? WH_KIND_GIL : WH_KIND_WORLD;
    return wh_instance_of(sampled, &(struct wh_seen_instance){.kind = kind}, NULL);
}

static gboolean is_out_of_sight(void *key, G_GNUC_UNUSED void *value, void *since_ns)
{
    const struct wh_sampled_instance *instance = key;
    return instance->seen_ns < *(uint64_t *)since_ns && !instance->holds->len;
}

/* Whatever an actor still waits for was seen by the last thorough look, or later. */
void wh_forget_instances(struct wh_sampled *sampled)
{
    if (g_hash_table_size(sampled->instances) > MANY_INSTANCES)
        g_hash_table_foreach_remove(sampled->instances, is_out_of_sight, &sampled->thorough_ns);
}

struct wh_usage_event *wh_usage_of(struct wh_sampled_actor *actor,
                                   const struct wh_sampled_instance *instance, enum wh_op op)
{
    WH_EACH_IN (struct wh_sampled_usage, usage, actor->usages) {
        if (usage->resource == instance->resource && usage->event.op == op) {
            usage->has_changed = true;
            return &usage->event;
        }
    }
    struct wh_sampled_usage usage = {
        {actor->id, wh_resource_id(instance), op, .held_estimated = true},
        instance->resource,
        true};
    g_array_append_val(actor->usages, usage);
    return &g_array_index(actor->usages, struct wh_sampled_usage, actor->usages->len - 1).event;
}
