#include "analysis/model/crews.h"

#include "analysis/model/each.h"

#include <string.h>

/* "worker-1_12" gives "worker-1_*": the last number counts threads, and others tell crews apart. */
static char *pattern_of(const char *name)
{
    size_t end = strlen(name);
    /* Python adds the target, as in "Thread-7 (work2)". */
    const char *target = g_str_has_suffix(name, ")") ? g_strrstr(name, " (") : NULL;
    if (target)
        end = (size_t)(target - name);
    while (end > 0 && !g_ascii_isdigit(name[end - 1]))
        end--;
    size_t start = end;
    while (start > 0 && g_ascii_isdigit(name[start - 1]))
        start--;
    return end ? g_strdup_printf("%.*s*%s", (int)start, name, name + end) : g_strdup(name);
}

void wh_crew_merge(struct wh_crew *into, const struct wh_crew *from)
{
    into->size += from->size;
    into->life_ns += from->life_ns;
    for (int state = 0; state < WH_STATES; state++)
        into->sum.time_ns[state] += from->sum.time_ns[state];
}

static uint64_t busy_ns(const struct wh_crew *crew)
{
    const uint64_t *time_ns = crew->sum.time_ns;
    return time_ns[WH_GIL_HELD] + time_ns[WH_GIL_WAIT] + time_ns[WH_LOCK_WAIT] +
           time_ns[WH_NOGIL_CPU];
}

int wh_crew_compare(const void *a, const void *b)
{
    return WH_COMPARE(busy_ns(*(struct wh_crew *const *)b), busy_ns(*(struct wh_crew *const *)a));
}

static void form_crews(struct wh_crews *crews, const struct wh_process *process, bool unfold)
{
    g_autoptr(GHashTable) sizes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    WH_EACH (struct wh_thread, thread, process->threads) {
        char *pattern = pattern_of(thread->name);
        gsize size = GPOINTER_TO_SIZE(g_hash_table_lookup(sizes, pattern));
        g_hash_table_insert(sizes, pattern, GSIZE_TO_POINTER(size + 1));
    }
    g_autoptr(GHashTable) by_pattern = g_hash_table_new(g_str_hash, g_str_equal);
    WH_EACH (struct wh_thread, thread, process->threads) {
        g_autofree char *pattern = pattern_of(thread->name);
        bool folds =
            !unfold && GPOINTER_TO_SIZE(g_hash_table_lookup(sizes, pattern)) >= WH_SMALLEST_CREW;
        struct wh_crew *crew = folds ? g_hash_table_lookup(by_pattern, pattern) : NULL;
        if (!crew) {
            crew = g_new0(struct wh_crew, 1);
            crew->sum.actor = (struct wh_actor){.thread = &crew->sum, .id = thread->id};
            crew->sum.process = thread->process;
            crew->sum.name = crew->sum.actor.name =
                folds ? wh_intern(process->recording, pattern) : thread->name;
            g_ptr_array_add(crews->all, crew);
            if (folds)
                g_hash_table_insert(by_pattern, (void *)crew->sum.name, crew);
        }
        wh_crew_merge(crew, &(struct wh_crew){*thread, thread->end_ns - thread->start_ns, 1});
        g_hash_table_insert(crews->crew_of, thread, crew);
    }
}

void wh_role_merge(struct wh_role *into, const struct wh_role *from)
{
    into->tasks += from->tasks;
    into->life_ns += from->life_ns;
    into->running_ns += from->running_ns;
    into->timeouts += from->timeouts;
    into->cancellations += from->cancellations;
    for (int state = 0; state < WH_STATES; state++)
        into->time_ns[state] += from->time_ns[state];
}

static char *key_of(const struct wh_crews *crews, const struct wh_role *role, const char *name)
{
    return g_strdup_printf("%p %s", g_hash_table_lookup(crews->crew_of, role->actor.thread), name);
}

static void form_task_crews(struct wh_crews *crews, const struct wh_process *process, bool unfold)
{
    g_autoptr(GHashTable) sizes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    WH_EACH (const struct wh_role, role, process->roles) {
        g_autofree char *pattern = pattern_of(role->actor.name);
        char *key = key_of(crews, role, pattern);
        gsize size = GPOINTER_TO_SIZE(g_hash_table_lookup(sizes, key));
        g_hash_table_insert(sizes, key, GSIZE_TO_POINTER(size + (role->most_alive > 0)));
    }
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    WH_EACH (struct wh_role, role, process->roles) {
        const struct wh_crew *threads = g_hash_table_lookup(crews->crew_of, role->actor.thread);
        if (!role->most_alive || !threads)
            continue;
        g_autofree char *pattern = pattern_of(role->actor.name);
        g_autofree char *like = key_of(crews, role, pattern);
        bool folds =
            !unfold && GPOINTER_TO_SIZE(g_hash_table_lookup(sizes, like)) >= WH_SMALLEST_CREW;
        char *key = key_of(crews, role, folds ? pattern : role->actor.name);
        struct wh_task_crew *crew = g_hash_table_lookup(by_name, key);
        if (!crew) {
            crew = g_new(struct wh_task_crew, 1);
            *crew = (struct wh_task_crew){{.actor = role->actor}, threads};
            crew->sum.actor.role = &crew->sum;
            crew->sum.actor.name =
                folds ? wh_intern(process->recording, pattern) : role->actor.name;
            g_ptr_array_add(crews->of_tasks, crew);
        }
        g_hash_table_insert(by_name, key, crew);
        g_hash_table_insert(crews->task_crew_of, role, crew);
        wh_role_merge(&crew->sum, role);
    }
}

struct wh_actor *wh_as_crew(const struct wh_crews *crews, struct wh_actor *actor)
{
    if (wh_is_task(actor))
        return &((struct wh_role *)g_hash_table_lookup(crews->task_crew_of, actor->role)
                     ?: actor->role)
                    ->actor;
    struct wh_crew *crew = g_hash_table_lookup(crews->crew_of, wh_thread_of(actor));
    return crew ? &crew->sum.actor : actor;
}

static void add_blockages(struct wh_crews *crews, const struct wh_process *process)
{
    g_autoptr(GHashTable) rows = wh_blockage_set_new();
    WH_EACH (struct wh_blockage, part, process->blockages) {
        struct wh_blockage key = {
            .resource = part->resource,
            .holder = wh_as_crew(crews, part->holder),
            .waiter = wh_as_crew(crews, part->waiter),
            .stack = part->stack,
        };
        struct wh_blockage *row = g_hash_table_lookup(rows, &key);
        if (!row) {
            g_hash_table_add(rows, row = g_memdup2(&key, sizeof key));
            g_ptr_array_add(crews->blockages, row);
        }
        row->time_ns += part->time_ns;
        for (size_t i = 0; i < G_N_ELEMENTS(row->doing); i++)
            row->doing[i] += part->doing[i] * (double)part->time_ns;
    }
    WH_EACH (struct wh_blockage, row, crews->blockages) {
        double sampled = 0;
        for (size_t i = 0; i < G_N_ELEMENTS(row->doing); i++)
            sampled += row->doing[i];
        for (size_t i = 0; sampled > 0 && i < G_N_ELEMENTS(row->doing); i++)
            row->doing[i] /= sampled;
    }
    g_ptr_array_sort(crews->blockages, wh_blockage_compare);
}

struct wh_crews *wh_crews_of(const struct wh_process *process, bool unfold)
{
    struct wh_crews *crews = g_new(struct wh_crews, 1);
    crews->all = g_ptr_array_new_with_free_func(g_free);
    crews->crew_of = g_hash_table_new(NULL, NULL);
    crews->blockages = g_ptr_array_new_with_free_func(g_free);
    crews->of_tasks = g_ptr_array_new_with_free_func(g_free);
    crews->task_crew_of = g_hash_table_new(NULL, NULL);
    form_crews(crews, process, unfold);
    form_task_crews(crews, process, unfold);
    add_blockages(crews, process);
    return crews;
}

void wh_crews_free(struct wh_crews *crews)
{
    WH_UNREF(g_ptr_array, crews->all, crews->of_tasks, crews->blockages);
    WH_UNREF(g_hash_table, crews->crew_of, crews->task_crew_of);
    g_free(crews);
}
