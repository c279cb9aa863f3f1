/* Puts every process on the recording's clock. */
#include "analysis/model/ledger.h"

static void move(int64_t zero_ns, uint64_t *moment)
{
    int64_t on_host = (int64_t)MIN(*moment, (uint64_t)INT64_MAX / 2);
    *moment = on_host > zero_ns ? (uint64_t)(on_host - zero_ns) : 0;
}

static void move_spans(int64_t zero_ns, GArray *spans)
{
    WH_EACH_IN (struct wh_span, span, spans)
        move(zero_ns, &span->start_ns);
}

/* What began before the recording must still end when it did. */
static void move_and_cut_spans(int64_t zero_ns, GArray *spans)
{
    WH_EACH_IN (struct wh_span, span, spans) {
        uint64_t end_ns = span->start_ns + span->duration_ns;
        move(zero_ns, &span->start_ns);
        move(zero_ns, &end_ns);
        span->duration_ns = wh_minus(end_ns, span->start_ns);
    }
}

static void move_opens(int64_t zero_ns, GArray *opens)
{
    WH_EACH_IN (struct wh_open, open, opens)
        move(zero_ns, &open->start_ns);
}

static void move_timed(int64_t zero_ns, GArray *instances)
{
    WH_EACH_IN (struct wh_timed, timed, instances)
        move(zero_ns, &timed->start_ns);
}

void wh_rebase_moments(struct wh_ledger *ledger, int64_t epoch_ns)
{
    struct wh_process *process = &ledger->process;
    /* The recording's start on this host's clock: negative if the host booted later. */
    int64_t zero_ns = epoch_ns - ledger->clock_offset_ns;
    move(zero_ns, &process->start_ns);
    move(zero_ns, &process->end_ns);
    for (int i = 0; i < WH_STOPS_KEPT; i++)
        move(zero_ns, &process->load.stops[i].start_ns);
    WH_EACH (struct wh_thread, thread, process->threads) {
        move(zero_ns, &thread->start_ns);
        move(zero_ns, &thread->end_ns);
        if (thread->mixes) {
            WH_EACH_IN (struct wh_state_mix, mix, thread->mixes)
                move(zero_ns, &mix->start_ns);
        }
    }
    WH_EACH (struct wh_resource, resource, process->resources) {
        move_spans(zero_ns, resource->worst_waits);
        move_spans(zero_ns, resource->worst_holds);
        if (resource->queue.depths) {
            WH_EACH_IN (struct wh_depth, point, resource->queue.depths)
                move(zero_ns, &point->at_ns);
        }
    }
    WH_EACH (struct wh_snapshot, snapshot, process->snapshots) {
        move(zero_ns, &snapshot->at_ns);
        move_opens(zero_ns, snapshot->waits);
        move_opens(zero_ns, snapshot->holds);
    }
    move_spans(zero_ns, process->worst_gcs);
    move_and_cut_spans(zero_ns, process->timeline);
    move_timed(zero_ns, process->timed);
    WH_EACH_VALUE (struct wh_timer, timer, ledger->timers)
        move_timed(zero_ns, timer->slowest);
}
