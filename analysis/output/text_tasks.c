/* The table of tasks. */
#include "analysis/model/each.h"
#include "analysis/model/words.h"
#include "analysis/output/table.h"

enum {
    MOST_ROWS = 16
};

static uint64_t busy_ns(const struct wh_task_crew *crew)
{
    return crew->sum.running_ns + crew->sum.time_ns[WH_LOCK_WAIT];
}

static int busiest_first(const void *a, const void *b)
{
    return WH_COMPARE(busy_ns(*(void *const *)b), busy_ns(*(void *const *)a));
}

static int by_thread(const void *a, const void *b)
{
    const struct wh_task_crew *first = *(void *const *)a, *second = *(void *const *)b;
    return WH_COMPARE(first->crew->sum.actor.id, second->crew->sum.actor.id)
               ?: WH_COMPARE(first->sum.actor.id, second->sum.actor.id);
}

static void add_row(struct wh_table *table, const struct wh_role *role, const char *thread,
                    bool is_counted)
{
    if (role->tasks > 1)
        wh_table_cell(table, WH_STYLE_PLAIN, "%s ×%s", role->actor.name,
                      wh_count(role->tasks).text);
    else
        wh_table_cell(table, WH_STYLE_PLAIN, "%s", role->actor.name);
    wh_table_cell(table, WH_STYLE_PLAIN, "%s", thread);
    wh_table_duration(table, WH_STYLE_PLAIN, role->life_ns);
    wh_table_duration(table, WH_STYLE_PLAIN, role->running_ns);
    bool stands_out = role->time_ns[WH_LOCK_WAIT] >= role->life_ns / 10;
    wh_table_duration(table, stands_out ? WH_STYLE_WARNING : WH_STYLE_PLAIN,
                      role->time_ns[WH_LOCK_WAIT]);
    wh_table_duration(table, WH_STYLE_PLAIN, role->time_ns[WH_QUEUE_WAIT]);
    wh_table_duration(table, WH_STYLE_PLAIN, role->time_ns[WH_SYNC_WAIT]);
    wh_table_count_if(table, is_counted, role->timeouts);
    wh_table_count_if(table, is_counted, role->cancellations);
}

void wh_text_tasks(struct wh_text *text, const struct wh_crews *crews)
{
    static const struct wh_column columns[] = {
        {"", "task", true},
        {"", "on", true},
        {"", "life", false},
        {"", "ran", false},
        {"waiting for", "lock", false},
        {NULL, "queue", false},
        {NULL, "sync", false},
        {"waits ended by", "timeout", false},
        {NULL, "cancel", false},
    };
    if (!crews->of_tasks->len)
        return;
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    g_ptr_array_extend(rows, crews->of_tasks, NULL, NULL);
    const struct wh_task_crew *first = rows->pdata[0];
    bool is_counted = !first->crew->sum.process->from_outside;
    struct wh_role rest = {.actor.name = "(quieter tasks)"};
    if (!text->options.unfold && rows->len > MOST_ROWS) {
        g_ptr_array_sort(rows, busiest_first);
        while (rows->len >= MOST_ROWS)
            wh_role_merge(&rest, g_ptr_array_remove_index(rows, rows->len - 1));
    }
    g_ptr_array_sort(rows, by_thread);
    wh_text_heading(text, "Tasks",
                    is_counted ? "×N is the sum of N tasks; the rest of a life is sleep and I/O"
                               : "×N is the sum of the N that were seen; all are estimates");
    struct wh_table *table = wh_table_new(columns, G_N_ELEMENTS(columns));
    WH_EACH (const struct wh_task_crew, crew, rows)
        add_row(table, &crew->sum, crew->crew->sum.name, is_counted);
    if (rest.tasks)
        add_row(table, &rest, "", is_counted);
    wh_table_print(table, text);
}
