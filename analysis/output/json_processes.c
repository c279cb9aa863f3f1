/* A row of `processes`, `threads`, `tasks`, `blocked_by`, `gc` or `notices`, and the `overhead`. */
#include "analysis/model/each.h"
#include "analysis/model/overhead.h"
#include "analysis/model/shortage.h"
#include "analysis/model/words.h"
#include "analysis/output/json.h"

static json_t *shortage_json(const struct wh_process *process)
{
    if (!wh_lacked_cores(process))
        return json_null();
    struct wh_shortage shortage = wh_shortage_of(process);
    g_autofree char *summary = wh_explain_shortage(process);
    return json_pack("{sb sb sb ss}", "quota", shortage.quota, "others", shortage.others, "demand",
                     shortage.demand, "summary", summary);
}

static json_t *scatter_json(const struct wh_cost_series *series, const struct wh_process *process)
{
    uint64_t last = process->series_keyframe;
    json_t *object = json_object();
    WH_SET(object, "cpu_ns", wh_json_number(wh_series_scatter_ns(&series->cpu, last)));
    WH_SET(object, "gil_wait_ns", wh_json_number(wh_series_scatter_ns(&series->gil_wait, last)));
    WH_SET(object, "lock_wait_ns", wh_json_number(wh_series_scatter_ns(&series->lock_wait, last)));
    return object;
}

json_t *wh_json_process(const struct wh_process *process)
{
    static const char *const endings[] = {[WH_ENDING_EXIT] = "exit", [WH_ENDING_EXEC] = "exec"};
    json_t *object = wh_json_row_of(process);
    json_t *argv = json_array();
    WH_EACH (const char, argument, process->argv)
        json_array_append_new(argv, wh_json_text(argument));
    WH_SET(object, "name", wh_json_known_text(process->name));
    WH_SET(object, "argv", argv);
    WH_SET(object, "python", wh_json_known_text(process->python));
    WH_SET(object, "free_threaded", json_boolean(process->free_threaded));
    WH_SET(object, "host", wh_json_known_text(process->host));
    WH_SET(object, "parent_pid", wh_json_number(process->parent_pid));
    WH_SET(object, "forked", json_boolean(process->forked));
    WH_SET(object, "start_ns", wh_json_number(process->start_ns));
    WH_SET(object, "end_ns", wh_json_number(process->end_ns));
    WH_SET(object, "ending", wh_json_text(endings[process->ending]));
    WH_SET(object, "lost_events", wh_json_number(process->lost_events));
    WH_SET(object, "dropped_waits", wh_json_number(process->dropped.waits));
    WH_SET(object, "dropped_other_examples", wh_json_number(process->dropped.others));
    WH_SET(object, "cpus", wh_json_number(process->cpus));
    WH_SET(object, "cpu_ns", wh_json_number(process->cpu_ns));
    WH_SET(object, "core_wait_ns", wh_json_number(process->core_wait_ns));
    const struct wh_load *load = &process->load;
    WH_SET(object, "quota_millicores",
           wh_json_number_if(load->quota_millicores, load->quota_millicores));
    WH_SET(object, "throttled_ns", wh_json_number(load->throttled_ns));
    WH_SET(object, "stopped_ns", wh_json_number(load->stopped_ns));
    WH_SET(object, "others_cores",
           load->time_ns ? json_real(wh_shortage_of(process).others_cores) : json_null());
    WH_SET(object, "short_of_cores", shortage_json(process));
    WH_SET(object, "tracer_cpu_ns", wh_json_number(process->tracer_cpu_ns));
    WH_SET(object, "switch_interval_ns",
           wh_json_number_if(process->switch_interval_ns, process->switch_interval_ns));
    WH_SET(object, "time_ns", wh_json_states(process->time_ns));
    WH_SET(object, "scatter", scatter_json(&process->series, process));
    return object;
}

json_t *wh_json_thread(const struct wh_thread *thread)
{
    json_t *object = wh_json_row_of(thread->process);
    WH_SET(object, "tid", wh_json_number(thread->tid));
    WH_SET(object, "name", wh_json_text(thread->name));
    WH_SET(object, "native", json_boolean(thread->native));
    WH_SET(object, "daemon", json_boolean(thread->daemon));
    WH_SET(object, "ended", json_boolean(thread->ended));
    WH_SET(object, "start_ns", wh_json_number(thread->start_ns));
    WH_SET(object, "end_ns", wh_json_number(thread->end_ns));
    WH_SET(object, "cpu_ns", wh_json_number(thread->cpu_ns));
    WH_SET(object, "core_wait_ns", wh_json_number(thread->core_wait_ns));
    WH_SET(object, "lock_held_ns", wh_json_count(thread->process, thread->lock_held_ns));
    WH_SET(object, "lock_held_estimated", json_boolean(thread->lock_held_estimated));
    WH_SET(object, "time_ns", wh_json_states(thread->time_ns));
    WH_SET(object, "gil_takes", wh_json_count(thread->process, thread->gil_takes));
    WH_SET(object, "gil_forced", wh_json_count(thread->process, thread->gil_forced));
    WH_SET(object, "gil_voluntary", wh_json_count(thread->process, thread->gil_voluntary));
    WH_SET(object, "gc_count", wh_json_count(thread->process, thread->gc_count));
    WH_SET(object, "gc_ns", wh_json_count(thread->process, thread->gc_ns));
    WH_SET(object, "scatter", scatter_json(&thread->series, thread->process));
    return object;
}

json_t *wh_json_role(const struct wh_role *role)
{
    const struct wh_thread *thread = role->actor.thread;
    json_t *object = wh_json_row_of(thread->process);
    WH_SET(object, "name", wh_json_text(role->actor.name));
    WH_SET(object, "thread", wh_json_text(thread->name));
    WH_SET(object, "tid", wh_json_number(thread->tid));
    WH_SET(object, "count", wh_json_number(role->tasks));
    WH_SET(object, "most_at_once", wh_json_number(role->most_alive));
    WH_SET(object, "life_ns", wh_json_number(role->life_ns));
    WH_SET(object, "running_ns", wh_json_number(role->running_ns));
    WH_SET(object, "lock_wait_ns", wh_json_number(role->time_ns[WH_LOCK_WAIT]));
    WH_SET(object, "queue_wait_ns", wh_json_number(role->time_ns[WH_QUEUE_WAIT]));
    WH_SET(object, "sync_wait_ns", wh_json_number(role->time_ns[WH_SYNC_WAIT]));
    WH_SET(object, "timeouts", wh_json_count(thread->process, role->timeouts));
    WH_SET(object, "cancellations", wh_json_count(thread->process, role->cancellations));
    return object;
}

json_t *wh_json_blockage(const struct wh_blockage *blockage)
{
    const struct wh_actor *waiter = blockage->waiter;
    json_t *object = wh_json_row_of(blockage->resource->process);
    WH_SET(object, "kind", json_string(wh_kind_name(blockage->resource->kind)));
    WH_SET(object, "name", wh_json_text(blockage->resource->label));
    WH_SET(object, "holder", wh_json_actor_name(blockage->holder));
    WH_SET(object, "holder_task", wh_json_task_name(blockage->holder));
    WH_SET(object, "holder_tid", wh_json_number(blockage->holder->thread->tid));
    WH_SET(object, "waiter", wh_json_actor_name(waiter));
    WH_SET(object, "waiter_task", wh_json_task_name(waiter));
    WH_SET(object, "waiter_tid", wh_json_number_if(waiter, waiter ? waiter->thread->tid : 0));
    WH_SET(object, "time_ns", wh_json_number(blockage->time_ns));
    WH_SET(object, "acquired_at", wh_json_frame(wh_stack_user_frame(blockage->stack)));
    json_t *doing = json_object();
    for (int activity = 0; activity < WH_COUNT_OF(activity); activity++) {
        if (blockage->doing[activity] > 0)
            WH_SET(doing, wh_activity_name(activity), json_real(blockage->doing[activity]));
    }
    WH_SET(object, "holder_doing", doing);
    return object;
}

json_t *wh_json_gc(const struct wh_process *process)
{
    json_t *object = wh_json_row_of(process);
    WH_SET(object, "count", wh_json_number(process->gc.count));
    WH_SET(object, "time_ns", wh_json_number(process->gc.time_ns));
    WH_SET(object, "longest_ns", wh_json_number_if(process->gc.longest_ns, process->gc.longest_ns));
    json_t *worst = json_array();
    for (guint i = 0; i < MIN(process->worst_gcs->len, WH_WORST_KEPT); i++) {
        const struct wh_example *example = &g_array_index(process->worst_gcs, struct wh_example, i);
        json_t *pause = json_object();
        WH_SET(pause, "thread", wh_json_actor_name(example->actor));
        WH_SET(pause, "generation", wh_json_number(example->generation));
        WH_SET(pause, "start_ns", wh_json_number(example->start_ns));
        WH_SET(pause, "duration_ns", wh_json_number(example->duration_ns));
        WH_SET(pause, "at", wh_json_frame(wh_stack_user_frame(example->stack)));
        json_array_append_new(worst, pause);
    }
    WH_SET(object, "worst", worst);
    return object;
}

json_t *wh_json_notice(const struct wh_notice *notice)
{
    json_t *object = wh_json_row_of(notice->process);
    WH_SET(object, "kind", json_string(notice->kind));
    WH_SET(object, "count", wh_json_number(notice->count));
    WH_SET(object, "message", wh_json_text(notice->message));
    return object;
}

json_t *wh_json_notices(const struct wh_recording *recording)
{
    json_t *notices = json_array();
    WH_EACH_IN (const struct wh_notice, notice, recording->notices)
        json_array_append_new(notices, wh_json_notice(notice));
    return notices;
}

json_t *wh_json_overhead(const struct wh_recording *recording)
{
    struct wh_overhead overhead = wh_overhead_of(recording);
    json_t *object = json_object();
    WH_SET(object, "share", json_real(overhead.share));
    WH_SET(object, "least_share", json_real(overhead.least_share));
    WH_SET(object, "most_share", json_real(overhead.most_share));
    WH_SET(object, "time_ns", wh_json_number(overhead.time_ns));
    WH_SET(object, "background_ns", wh_json_number(overhead.background_ns));
    WH_SET(object, "hooks_ns", wh_json_number(overhead.hooks_ns));
    WH_SET(object, "calls_ns", wh_json_number(overhead.calls_ns));
    return object;
}
