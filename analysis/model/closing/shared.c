/* Finds the instances of different processes that are one object, and joins their resources. */
#include "analysis/model/shared.h"

#include "analysis/model/closing/closing.h"

#include <inttypes.h>

static void add_copy(struct wh_shared *shared, struct wh_copy copy)
{
    shared->is_cut |= shared->copies->len == WH_MOST_JOINED;
    if (shared->is_cut)
        return;
    g_array_append_val(shared->copies, copy);
    wh_add_by_id(copy.resource->process->shared, copy.instance, shared);
}

void wh_close_shared(struct wh_closing *closing, GHashTable *by_identity)
{
    struct wh_process *process = closing->process;
    g_autoptr(GPtrArray) events = wh_in_order_of_ids(closing->ledger->shared);
    WH_EACH (const struct wh_shared_event, event, events) {
        struct wh_copy copy = {wh_by_id(closing->resources, event->resource), event->instance};
        if (!copy.resource || !copy.instance)
            continue;
        char *identity = g_strdup_printf("%" PRIx64 " %" PRIx64 " %" PRIx64 " %s", event->device,
                                         event->inode, event->offset, process->host);
        struct wh_shared *shared =
            g_hash_table_lookup(by_identity, identity) ?: wh_shared_add(process->recording);
        g_hash_table_insert(by_identity, identity, shared);
        shared->is_signal |= event->signal;
        add_copy(shared, copy);
    }
}

/* While resources are being grouped, `whole` leads towards one that stands for the group. */
static struct wh_resource *leader_of(struct wh_resource *resource)
{
    while (resource->whole && resource->whole != resource)
        resource = resource->whole = resource->whole->whole ?: resource->whole;
    return resource;
}

static void group(const struct wh_shared *shared)
{
    struct wh_resource *first = g_array_index(shared->copies, struct wh_copy, 0).resource;
    WH_EACH_IN (const struct wh_copy, copy, shared->copies) {
        if (copy->resource->process == first->process || copy->resource->kind != first->kind)
            continue;
        struct wh_resource *leader = leader_of(first);
        leader_of(copy->resource)->whole = leader->whole = leader;
    }
}

/* Whoever else is called the same in another process is told apart by its pid. */
static void name_actors(struct wh_process *process, bool shares)
{
    bool is_child = wh_is_worker(process);
    if (!is_child && (*process->name || !shares))
        return;
    g_autofree char *number = g_strdup_printf("process %u", process->pid);
    WH_EACH_VALUE (struct wh_thread, thread, process->thread_ids) {
        if (thread->inherited)
            continue;
        g_autofree char *name =
            is_child && thread->tid == process->pid
                ? g_strdup(process->name)
                : g_strdup_printf("%s of %s", thread->name, is_child ? process->name : number);
        thread->actor.name = wh_intern(process->recording, name);
    }
}

/* Says so if a cycle was sought among more processes than are taken. */
static void note_crowd(struct wh_recording *recording)
{
    uint64_t alive = 0, most = 0;
    bool was_sought = false;
    WH_EACH (const struct wh_process, process, recording->processes) {
        alive += process->ending == WH_ENDING_UNSEEN;
        WH_EACH (const struct wh_moment, moment, process->moments) {
            was_sought |= moment->survey != NULL;
            most = MAX(most, moment->survey ? moment->survey->relatives->len : 0);
        }
    }
    if (was_sought && MAX(alive, most) > WH_MOST_JOINED)
        wh_notice_add(recording, (struct wh_notice){.kind = "too_many_processes", .count = 1},
                      "Waits for pipes and children were followed through the first %d processes, "
                      "and no further. A hang among later ones is not found.",
                      WH_MOST_JOINED);
}

void wh_join_processes(struct wh_recording *recording)
{
    uint64_t cut = 0;
    WH_EACH (const struct wh_shared, shared, recording->shared) {
        cut += shared->is_cut;
        group(shared);
    }
    if (!cut)
        note_crowd(recording);
    else
        wh_notice_add(recording, (struct wh_notice){.kind = "too_many_processes", .count = cut},
                      "A lock or queue was followed into the first %d processes that have it, and "
                      "no further. A holder in a later one is unknown.",
                      WH_MOST_JOINED);

    g_autoptr(GHashTable) groups = g_hash_table_new(NULL, NULL); /* by leader */
    g_autoptr(GPtrArray) in_order = g_ptr_array_new();
    WH_EACH (struct wh_process, process, recording->processes) {
        bool shares = false;
        WH_EACH (struct wh_resource, resource, process->resources) {
            if (!resource->whole)
                continue;
            shares |= resource->usages->len > 0;
            GPtrArray *members = g_hash_table_lookup(groups, leader_of(resource));
            if (!members) {
                g_ptr_array_add(in_order, members = g_ptr_array_new());
                g_hash_table_insert(groups, leader_of(resource), members);
            }
            g_ptr_array_add(members, resource);
        }
        name_actors(process, shares);
    }
    WH_EACH (GPtrArray, members, in_order)
        wh_close_whole(members);
}
