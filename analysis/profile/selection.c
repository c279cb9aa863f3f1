#include "analysis/profile/selection.h"

#include "analysis/error.h"
#include "analysis/model/each.h"
#include "analysis/profile/weighing.h"

enum {
    MOST_NAMES_LISTED = 12
};

static char *folded(const char *raw)
{
    g_autofree char *valid = g_utf8_make_valid(raw, -1);
    g_autofree char *normal = g_utf8_normalize(valid, -1, G_NORMALIZE_DEFAULT_COMPOSE);
    return g_utf8_casefold(normal, -1);
}

static bool is_named(const struct wh_thread *thread, const char *name)
{
    return g_str_equal(thread->name, name);
}

/* Python calls a thread "Thread-1 (target)", and people call it "Thread-1". */
static bool resembles(const struct wh_thread *thread, const char *name)
{
    g_autofree char *tid = g_strdup_printf("%u", thread->tid);
    g_autofree char *text = folded(thread->name);
    g_autofree char *pattern = folded(name);
    g_autofree char *with_target = g_strconcat(pattern, " (*)", NULL);
    return g_str_equal(tid, name) || g_pattern_match_simple(pattern, text) ||
           g_pattern_match_simple(with_target, text);
}

static bool pick(const GPtrArray *threads, bool (*fits)(const struct wh_thread *, const char *),
                 const char *name, GHashTable *picked)
{
    bool found = false;
    WH_EACH (struct wh_thread, thread, threads) {
        if (fits(thread, name)) {
            g_hash_table_add(picked, thread);
            found = true;
        }
    }
    return found;
}

static void refuse_name(const GPtrArray *threads, const char *name, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    WH_EACH (struct wh_thread, thread, threads) {
        if (g_hash_table_add(seen, (void *)thread->name) &&
            g_hash_table_size(seen) <= MOST_NAMES_LISTED)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", thread->name);
    }
    g_set_error(error, WH_ANALYSIS_ERROR, WH_ANALYSIS_NO_MATCH,
                "no thread is named '%s'. There are: %s%s.", name, names->str,
                g_hash_table_size(seen) > MOST_NAMES_LISTED
                    ? " and more ('whoheld report --unfold' lists them)"
                    : "");
}

static GPtrArray *choose_threads(const struct wh_recording *recording,
                                 const struct wh_selection *selection, GError **error)
{
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    WH_EACH (struct wh_process, process, recording->processes) {
        if (!selection->pid || process->pid == (uint32_t)selection->pid)
            g_ptr_array_extend(threads, process->threads, NULL, NULL);
    }
    if (selection->pid && !threads->len) {
        g_set_error(error, WH_ANALYSIS_ERROR, WH_ANALYSIS_NO_MATCH,
                    "process %d is not in the trace. 'whoheld report' lists those that are.",
                    selection->pid);
        return NULL;
    }
    if (!selection->threads)
        return g_steal_pointer(&threads);

    g_autoptr(GHashTable) picked = g_hash_table_new(NULL, NULL);
    for (char **name = selection->threads; *name; name++) {
        if (!pick(threads, is_named, *name, picked) && !pick(threads, resembles, *name, picked)) {
            refuse_name(threads, *name, error);
            return NULL;
        }
    }
    GPtrArray *chosen = g_ptr_array_new();
    WH_EACH (struct wh_thread, thread, threads) {
        if (g_hash_table_contains(picked, thread))
            g_ptr_array_add(chosen, thread);
    }
    return chosen;
}

static void share_out_calls(const struct wh_process *process, GHashTable *owners)
{
    WH_EACH (struct wh_calls, calls, process->counting.calls) {
        struct wh_thread_stacks *stacks = g_hash_table_lookup(owners, calls->thread);
        if (stacks)
            g_ptr_array_add(stacks->calls, calls);
    }
}

static void free_stacks(void *stacks)
{
    g_free(((struct wh_thread_stacks *)stacks)->name);
    g_ptr_array_unref(((struct wh_thread_stacks *)stacks)->tasks);
    g_ptr_array_unref(((struct wh_thread_stacks *)stacks)->calls);
    g_array_unref(((struct wh_thread_stacks *)stacks)->weights);
    g_free(stacks);
}

static struct wh_thread_stacks *new_stacks(const struct wh_thread *thread,
                                           const struct wh_role *role, GHashTable *owners)
{
    struct wh_thread_stacks *stacks = g_new(struct wh_thread_stacks, 1);
    *stacks = (struct wh_thread_stacks){
        .thread = thread,
        .role = role,
        .name =
            g_strconcat(thread->name, role ? " / " : NULL, role ? role->actor.name : NULL, NULL),
        .tasks = g_ptr_array_new_with_free_func(free_stacks),
        .weights = WH_ARRAY_OF(struct wh_weight),
        .calls = g_ptr_array_new(),
    };
    g_hash_table_insert(owners, role ? (void *)role : (void *)thread, stacks);
    return stacks;
}

static bool is_task_named(const struct wh_role *role, const char *name)
{
    g_autofree char *text = folded(role->actor.name);
    g_autofree char *pattern = folded(name);
    return g_pattern_match_simple(pattern, text);
}

/* Takes them out of their threads. */
static GPtrArray *choose_tasks(const GPtrArray *threads, char **names, GError **error)
{
    g_autoptr(GPtrArray) chosen = g_ptr_array_new_with_free_func(free_stacks);
    for (char **name = names; *name; name++) {
        WH_EACH (struct wh_thread_stacks, thread, threads)
            for (guint i = 0; i < thread->tasks->len; i++)
                if (is_task_named(((struct wh_thread_stacks *)thread->tasks->pdata[i])->role,
                                  *name))
                    g_ptr_array_add(chosen, g_ptr_array_steal_index(thread->tasks, i--));
        bool found = false;
        WH_EACH (const struct wh_thread_stacks, task, chosen)
            found |= is_task_named(task->role, *name);
        if (!found) {
            g_set_error(error, WH_ANALYSIS_ERROR, WH_ANALYSIS_NO_MATCH,
                        "no task of those threads is named '%s'. 'whoheld report --unfold' lists "
                        "the tasks.",
                        *name);
            return NULL;
        }
    }
    return g_steal_pointer(&chosen);
}

GPtrArray *wh_select_stacks(const struct wh_recording *recording,
                            const struct wh_selection *selection, GError **error)
{
    g_autoptr(GPtrArray) threads = choose_threads(recording, selection, error);
    if (!threads)
        return NULL;
    g_autoptr(GPtrArray) chosen = g_ptr_array_new_with_free_func(free_stacks);
    g_autoptr(GHashTable) owners = g_hash_table_new(NULL, NULL);
    WH_EACH (struct wh_thread, thread, threads)
        g_ptr_array_add(chosen, new_stacks(thread, NULL, owners));
    WH_EACH (struct wh_process, process, recording->processes) {
        WH_EACH (const struct wh_role, role, process->roles) {
            struct wh_thread_stacks *loop = g_hash_table_lookup(owners, role->actor.thread);
            if (loop && role->most_alive)
                g_ptr_array_add(loop->tasks, new_stacks(loop->thread, role, owners));
        }
        if (!selection->caused) {
            wh_weigh_tasks(process, selection->states, owners);
            wh_weigh_threads(process, selection, owners);
        }
        share_out_calls(process, owners);
    }
    if (selection->caused)
        wh_weigh_caused(recording, selection->states, owners);
    return selection->tasks ? choose_tasks(chosen, selection->tasks, error)
                            : g_steal_pointer(&chosen);
}

static bool require_samples(const GPtrArray *chosen, GError **error)
{
    const char *reason = NULL;
    WH_EACH (struct wh_thread_stacks, stacks, chosen) {
        const struct wh_process *process = stacks->thread->process;
        if (process->sample_hz && !process->missed[WH_LIMIT_NO_SAMPLING])
            return true;
        reason =
            process->sample_hz
                ? "the system denied process_vm_readv, which sampling needs. 'whoheld "
                  "doctor' says more"
                : "it was recorded with sampling off. Record again with a --sample-rate above 0";
    }
    if (reason)
        g_set_error(error, WH_ANALYSIS_ERROR, WH_ANALYSIS_NO_MATCH, "the trace has no samples: %s.",
                    reason);
    return !reason;
}

bool wh_settle_source(struct wh_selection *selection, const GPtrArray *chosen, GError **error)
{
    /* Counted calls know waits from the rest, but not each state, nor lines, nor blame. */
    bool can_count = !selection->sampled && !selection->caused && !selection->by_line &&
                     (selection->states == WH_EVERY_STATE ||
                      selection->states == (WH_EVERY_STATE & ~WH_WAIT_STATES));
    selection->counted = false;
    WH_EACH (struct wh_thread_stacks, stacks, chosen)
        selection->counted |= can_count && stacks->calls->len;
    return selection->counted || selection->caused || require_samples(chosen, error);
}
