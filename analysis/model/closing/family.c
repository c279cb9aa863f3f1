/* A process's surveys of its relatives, and its joins and signals. */
#include "analysis/model/closing/closing.h"

static struct wh_list copy_of(struct wh_list list)
{
    return (struct wh_list){g_memdup2(list.items, list.length * sizeof *list.items), list.length};
}

struct wh_thread *wh_stand_in_for(const struct wh_process *witness, uint32_t pid, const char *name)
{
    struct wh_process *process = wh_stand_in_add(witness->recording);
    process->pid = pid;
    process->host = witness->host;
    struct wh_thread *thread = wh_add_by_id(process->thread_ids, 1, g_new0(struct wh_thread, 1));
    g_autofree char *title =
        *name ? g_strdup_printf("%s (process %u)", name, pid) : g_strdup_printf("process %u", pid);
    *thread = (struct wh_thread){{thread, 1, .name = wh_intern(witness->recording, title)},
                                 process,
                                 .id = 1,
                                 .tid = pid,
                                 .name = wh_intern(witness->recording, *name ? name : title)};
    return thread;
}

static struct wh_survey *survey_of(struct wh_closing *closing, const GArray *kept)
{
    const struct wh_event *events = (const void *)kept->data;
    struct wh_survey survey = {wh_since_start(closing, events->survey.time_ns),
                               wh_since_start(closing, events->survey.listed_ns),
                               events->survey.cut, WH_ARRAY_OF(struct wh_relative)};
    for (guint i = 1; i < kept->len; i++) {
        struct wh_relative relative = {.seen = events[i].relative};
        relative.seen.name = wh_intern(closing->process->recording, relative.seen.name);
        relative.seen.read_ends = copy_of(relative.seen.read_ends);
        relative.seen.write_ends = copy_of(relative.seen.write_ends);
        relative.seen.still_since_ns = wh_since_start(closing, relative.seen.still_since_ns);
        if (relative.seen.has_ends && relative.seen.relative != closing->process->pid) {
            relative.stand_in =
                wh_stand_in_for(closing->process, relative.seen.relative, relative.seen.name);
            relative.stand_in->process->parent_pid = relative.seen.parent_pid;
        }
        g_array_append_val(survey.relatives, relative);
    }
    return g_memdup2(&survey, sizeof survey);
}

void wh_close_family(struct wh_closing *closing)
{
    const struct wh_ledger *ledger = closing->ledger;
    struct wh_process *process = closing->process;
    for (guint i = 0; i < ledger->moments->len; i++) {
        const struct wh_kept_moment *kept = ledger->moments->pdata[i];
        struct wh_moment *moment = process->moments->pdata[i];
        moment->survey = kept->survey ? survey_of(closing, kept->survey) : NULL;
    }
    WH_EACH_IN (const struct wh_process_call_event, event, ledger->process_calls) {
        struct wh_process_call call = {wh_actor_by_id(closing, event->thread), event->target,
                                       event->signal, wh_since_start(closing, event->time_ns),
                                       wh_stack_by_id(closing, event->stack)};
        if (call.actor)
            g_array_append_val(process->process_calls, call);
    }
}
