/* Turns the ledgers into a finished recording. */
#include "analysis/error.h"
#include "analysis/model/ledger.h"
#include "analysis/model/secrets.h"
#include "analysis/model/words.h"

static int64_t start_since_1970(const struct wh_ledger *ledger)
{
    return (int64_t)ledger->process.start_ns + ledger->clock_offset_ns;
}

static int by_key(const void *a, const void *b)
{
    return WH_COMPARE((*(struct wh_ledger *const *)a)->key, (*(struct wh_ledger *const *)b)->key);
}

static int oldest_first(const void *a, const void *b)
{
    return WH_COMPARE(start_since_1970(*(struct wh_ledger *const *)a),
                      start_since_1970(*(struct wh_ledger *const *)b))
               ?: by_key(a, b);
}

static void explain_absence(struct wh_recording *recording, const struct wh_ledger *ledger)
{
    if (ledger->newer_format) {
        wh_notice_add(recording, (struct wh_notice){.kind = "newer_format", .count = 1},
                      "Process %u is left out: it was recorded in format %u, and this whoheld "
                      "reads up to format %d. Install a later whoheld.",
                      ledger->process.pid, ledger->newer_format, WH_FORMAT_VERSION);
    } else if (ledger->last_emitted_ns >= ledger->whole_from_ns) {
        wh_notice_add(recording, (struct wh_notice){.kind = "no_baseline", .count = 1},
                      "Process %u is left out: the trace has no whole, full keyframe of it. "
                      "Record for longer, or with a larger --max-size or buffers.",
                      ledger->process.pid);
    } else {
        return; /* scraps from before a ring was overwritten */
    }
    recording->partial = true;
}

static void keep_recorded(struct wh_recording *recording, GPtrArray *ledgers)
{
    g_ptr_array_sort(ledgers, by_key);
    gsize count = 0;
    g_autofree struct wh_ledger **all = (struct wh_ledger **)g_ptr_array_steal(ledgers, &count);
    for (gsize i = 0; i < count; i++) {
        wh_keyframe_discard(all[i]);
        wh_threads_close(all[i]);
        recording->lost_events += all[i]->process.lost_events;
        if (all[i]->process.threads->len) {
            g_ptr_array_add(recording->processes, all[i]);
        } else {
            explain_absence(recording, all[i]);
            wh_ledger_free(all[i]);
        }
    }
    g_ptr_array_sort(recording->processes, oldest_first);
}

static void explain_emptiness(const struct wh_recording *recording, GError **error)
{
    if (recording->partial) {
        enum wh_analysis_error code = WH_ANALYSIS_DAMAGED;
        g_autoptr(GHashTable) kinds = g_hash_table_new(g_str_hash, g_str_equal);
        g_autoptr(GString) reasons = g_string_new(NULL);
        WH_EACH_IN (struct wh_notice, notice, recording->notices) {
            if (g_str_equal(notice->kind, "newer_format"))
                code = WH_ANALYSIS_NEWER_FORMAT;
            if (g_hash_table_add(kinds, (void *)notice->kind))
                g_string_append_printf(reasons, " %s", notice->message);
        }
        g_set_error(error, WH_ANALYSIS_ERROR, code, "nothing in the trace can be reported.%s",
                    reasons->str);
    } else if (recording->lost_events || recording->events) {
        g_set_error(error, WH_ANALYSIS_ERROR, WH_ANALYSIS_DAMAGED,
                    "nothing in the trace can be reported: too many events were lost. Record "
                    "again with larger buffers.");
    } else {
        g_set_error(error, WH_ANALYSIS_ERROR, WH_ANALYSIS_EMPTY,
                    "the trace is empty: it has no whoheld events, so no traced Python ran while "
                    "it was recorded. Use 'whoheld run python app.py'. In a session of your own, "
                    "enable 'whoheld:*', preload libwhoheld.so, and stop the session before "
                    "reporting.");
    }
}

static void close_ledger(struct wh_ledger *ledger)
{
    wh_withhold_secrets(ledger);
    wh_fold_families(ledger);
    wh_usages_close(ledger);
    wh_tallies_close(ledger);
    wh_threads_name(ledger);
    wh_timers_fold(ledger);
    wh_spans_close(ledger);
    wh_orders_close(ledger);
    wh_snapshots_close(ledger);
    wh_resources_close(ledger);
    wh_blame_close(ledger);
}

static void link_processes(struct wh_recording *recording)
{
    g_autoptr(GHashTable) by_id = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) hosts = g_hash_table_new(g_str_hash, g_str_equal);
    uint32_t index = 0;
    WH_EACH (struct wh_process, process, recording->processes) {
        process->index = index++;
        recording->threads += process->threads->len;
        g_hash_table_insert(by_id, GUINT_TO_POINTER(process->id), process);
        g_hash_table_add(hosts, (void *)process->host);
    }
    recording->hosts = g_hash_table_size(hosts);
    WH_EACH (struct wh_ledger, ledger, recording->processes) {
        struct wh_process *parent =
            g_hash_table_lookup(by_id, GUINT_TO_POINTER(ledger->forked_from));
        if (ledger->forked_from && parent != &ledger->process)
            ledger->process.forked_from = parent;
    }
}

static void rank_resources(struct wh_recording *recording)
{
    WH_EACH (struct wh_process, process, recording->processes) {
        WH_EACH (struct wh_resource, resource, process->resources) {
            if (resource->usages->len || resource->queue.max_depth)
                g_ptr_array_add(recording->resources, resource);
        }
    }
    g_ptr_array_sort(recording->resources, wh_resource_compare);
}

bool wh_finish_recording(struct wh_recording *recording, GPtrArray *ledgers, GError **error)
{
    keep_recorded(recording, ledgers);
    if (!recording->processes->len) {
        explain_emptiness(recording, error);
        return false;
    }
    if (recording->lost_events) {
        recording->partial = true;
        wh_notice_add(recording,
                      (struct wh_notice){.kind = "lost_events", .count = recording->lost_events},
                      "Events were lost (%s), so figures may be too low. If LTTng dropped them, "
                      "record with larger buffers.",
                      wh_count(recording->lost_events).text);
    }
    wh_resolve_symbols(recording->processes);
    recording->epoch_ns = start_since_1970(recording->processes->pdata[0]);
    WH_EACH (struct wh_ledger, ledger, recording->processes) {
        close_ledger(ledger);
        wh_rebase_moments(ledger, recording->epoch_ns);
        recording->duration_ns = MAX(recording->duration_ns, ledger->process.end_ns);
    }
    WH_EACH (struct wh_ledger, ledger, recording->processes)
        wh_notices_of_process(ledger);
    link_processes(recording);
    wh_timers_close(recording);
    rank_resources(recording);
    return true;
}
