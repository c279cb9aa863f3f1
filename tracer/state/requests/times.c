/* The exact times of a request: those of its thread or task, from its start. */
#include "tracer/state/requests/record.h"

#include <string.h>

void wh_read_thread_times(const struct wh_live_thread *thread, uint64_t *times_ns, size_t count,
                          uint64_t now)
{
    for (size_t state = 0; state < count; state++)
        times_ns[state] = wh_stopwatch_read(WH_LOAD(thread->times[state]), now);
}

/* A task's waits are only those that are noted, and its steps stand for the GIL held. */
void wh_request_read_times(const struct wh_live_request *request, uint64_t times_ns[WH_OUTSIDE],
                           uint64_t now)
{
    const struct wh_live_task *task = request->task;
    if (!task) {
        wh_read_thread_times(request->thread, times_ns, WH_OUTSIDE, now);
        return;
    }
    memset(times_ns, 0, WH_OUTSIDE * sizeof *times_ns);
    times_ns[WH_GIL_HELD] = task->ran_ns + (task->is_running ? wh_since(task->since_ns, now) : 0);
    for (size_t i = 0; i < WH_REQUEST_WAITS; i++)
        times_ns[request->outcome.waits[i].state] += request->outcome.waits[i].time_ns;
}

void wh_request_measure(struct wh_live_request *request, uint64_t now)
{
    uint64_t times_ns[WH_OUTSIDE];
    wh_request_read_times(request, times_ns, now);
    struct wh_request_event *event = &request->outcome.event;
    if (request->task && request->task->actor)
        event->thread = request->task->actor->actor.id;
    event->duration_ns = wh_max(wh_since(event->start_ns, now), event->queued_ns);
    uint64_t *const fields[] = {&event->gil_held_ns, &event->gil_wait_ns, &event->lock_wait_ns,
                                &event->queue_wait_ns, &event->sync_wait_ns};
    _Static_assert(WH_LENGTH(fields) == WH_OUTSIDE, "a field for each state, in their order");
    for (size_t state = 0; state < WH_OUTSIDE; state++)
        *fields[state] = wh_since(request->times_before_ns[state], times_ns[state]);
}

static void note_wait(struct wh_serving *serving, struct wh_live_request_wait wait)
{
    int left = WH_MOST_NESTED;
    WH_EACH_OWN (request, serving) {
        struct wh_live_request_wait *waits = request->outcome.waits, *row = waits;
        for (struct wh_live_request_wait *each = waits; each < waits + WH_REQUEST_WAITS; each++) {
            if (each->resource == wait.resource && each->state == wait.state) {
                row = each;
                break;
            }
            row = each->time_ns < row->time_ns ? each : row;
        }
        if (row->resource == wait.resource && row->state == wait.state)
            row->time_ns += wait.time_ns;
        else if (row->time_ns < wait.time_ns)
            *row = wait;
        if (!--left)
            return;
    }
}

WH_OUT_OF_LINE void wh_requests_note_wait(const struct wh_wait *wait, uint64_t time_ns)
{
    struct wh_live_thread *thread = NULL;
    struct wh_live_task *task = NULL;
    if (wh_slab_has(&wh_threads, wait)) {
        thread = wh_slab_record(&wh_threads, wh_slab_number(&wh_threads, wait));
        task = thread->tasks.running;
    } else if (wh_task_actors.records && wh_slab_has(&wh_task_actors, wait)) {
        const struct wh_task_actor *actor =
            wh_slab_record(&wh_task_actors, wh_slab_number(&wh_task_actors, wait));
        task = actor->task;
    }
    if (!(thread && WH_LOAD(thread->serving.own.next)) &&
        !(task && WH_LOAD(task->serving.own.next)))
        return;
    struct wh_live_request_wait noted = {wh_resource_id(wait->awaited.resource),
                                         wait->awaited.state, time_ns};
    WH_GUARD(&wh_requests);
    if (thread)
        note_wait(&thread->serving, noted);
    if (task)
        note_wait(&task->serving, noted);
}
