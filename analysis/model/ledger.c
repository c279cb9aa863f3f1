#include "analysis/model/ledger.h"

const char *wh_intern(struct wh_recording *recording, const char *text)
{
    return g_string_chunk_insert_const(recording->strings, text ? text : "");
}

struct wh_ledger *wh_ledger_new(struct wh_recording *recording, const struct wh_envelope *envelope)
{
    struct wh_ledger *ledger = g_new0(struct wh_ledger, 1);
    ledger->process = (struct wh_process){
        .recording = recording,
        .id = envelope->origin.process,
        .pid = envelope->origin.pid,
        .host = "",
        .directory = "",
        .python = "",
        .tracer = "",
        .argv = g_ptr_array_new(),
        .threads = g_ptr_array_new(),
        .resources = g_ptr_array_new_with_free_func(wh_resource_free),
        .blockages = g_ptr_array_new_with_free_func(g_free),
        .samples = g_ptr_array_new_with_free_func(g_free),
        .counting.calls = g_ptr_array_new_with_free_func(g_free),
        .lock_orders = g_ptr_array_new_with_free_func(g_free),
        .snapshots = g_ptr_array_new_with_free_func(wh_snapshot_free),
        .worst_gcs = g_array_new(FALSE, FALSE, sizeof(struct wh_span)),
        .timed = g_array_new(FALSE, FALSE, sizeof(struct wh_timed)),
        .timeline = g_array_new(FALSE, FALSE, sizeof(struct wh_span)),
    };
    ledger->clock_offset_ns = envelope->clock_offset_ns;
    ledger->next_seq = envelope->origin.seq;
    ledger->pending = g_array_new(FALSE, FALSE, sizeof(struct wh_event));
    ledger->threads = wh_thread_table_new();
    ledger->functions = g_hash_table_new(NULL, NULL);
    ledger->stacks = g_hash_table_new(NULL, NULL);
    ledger->distinct_functions = wh_function_set_new();
    ledger->distinct_frames = wh_frame_set_new();
    ledger->families = g_hash_table_new_full(NULL, NULL, NULL, wh_resource_free);
    ledger->calls = wh_calls_table_new();
    ledger->timers = g_hash_table_new_full(NULL, NULL, NULL, wh_timer_free);
    ledger->usages = wh_usage_table_new();
    ledger->orders = wh_order_table_new();
    ledger->stills = wh_still_table_new();
    ledger->sums = wh_sums_new();
    return ledger;
}

void wh_ledger_free(void *pointer)
{
    struct wh_ledger *ledger = pointer;
    wh_keyframe_discard(ledger);
    g_array_unref(ledger->pending);
    g_hash_table_unref(ledger->threads);
    g_hash_table_unref(ledger->functions);
    g_hash_table_unref(ledger->stacks);
    g_hash_table_unref(ledger->distinct_functions);
    g_hash_table_unref(ledger->distinct_frames);
    g_hash_table_unref(ledger->families);
    g_hash_table_unref(ledger->calls);
    g_hash_table_unref(ledger->timers);
    g_hash_table_unref(ledger->usages);
    g_hash_table_unref(ledger->orders);
    g_hash_table_unref(ledger->stills);
    g_clear_pointer(&ledger->sums, wh_sums_free);

    struct wh_process *process = &ledger->process;
    g_ptr_array_unref(process->argv);
    g_ptr_array_unref(process->threads);
    g_ptr_array_unref(process->resources);
    g_ptr_array_unref(process->blockages);
    g_ptr_array_unref(process->samples);
    g_ptr_array_unref(process->counting.calls);
    g_ptr_array_unref(process->lock_orders);
    g_ptr_array_unref(process->snapshots);
    g_array_unref(process->worst_gcs);
    g_array_unref(process->timed);
    g_array_unref(process->timeline);
    g_free(ledger);
}

void wh_recording_free(struct wh_recording *recording)
{
    if (!recording)
        return;
    g_ptr_array_unref(recording->processes);
    g_ptr_array_unref(recording->resources);
    g_ptr_array_unref(recording->timers);
    g_array_unref(recording->notices);
    g_hash_table_unref(recording->sources);
    g_string_chunk_free(recording->strings);
    g_free(recording);
}
