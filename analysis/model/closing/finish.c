/* Works out a recording from the ledgers. */
#include "analysis/model/closing/finish.h"

#include "analysis/error.h"
#include "analysis/model/closing/closing.h"
#include "analysis/model/closing/window.h"
#include "analysis/model/words.h"

struct start {
    const struct wh_ledger *ledger;
    int64_t at_ns; /* since 1970; INT64_MAX if it has no figures */
};

static int oldest_first(const void *first, const void *second)
{
    const struct start *a = first, *b = second;
    return WH_COMPARE(a->at_ns, b->at_ns) ?: WH_COMPARE(a->ledger->key, b->ledger->key);
}

static void copy_notices(struct wh_recording *recording, const struct wh_ledgers *ledgers)
{
    bool hides_end = wh_window_ends_soundly(ledgers);
    WH_EACH_IN (const struct wh_given_notice, given, ledgers->notices) {
        if (hides_end && wh_is_about_the_end(&given->notice))
            continue;
        wh_notice_add(recording, given->notice, "%s", given->notice.message);
        recording->partial |= given->partial;
    }
    uint64_t count = ledgers->late_starts;
    if (count)
        wh_notice_add(recording, (struct wh_notice){.kind = "late_start", .count = count},
                      "%s %s taken in up to %s after %s began, so what %s did first is missing.",
                      wh_count(count).text, count == 1 ? "process was" : "processes were",
                      wh_duration(ledgers->most_late_ns).text, count == 1 ? "it" : "they",
                      count == 1 ? "it" : "they");
    recording->partial |= count > 0;
}

static void explain_absence(struct wh_recording *recording, const struct wh_ledger *ledger)
{
    if (ledger->newer_format) {
        wh_notice_add(recording, (struct wh_notice){.kind = "newer_format", .count = 1},
                      "Process %u is left out: it was recorded in format %u, and this whoheld "
                      "reads up to format %d. Install a later whoheld.",
                      ledger->pid, ledger->newer_format, WH_FORMAT_VERSION);
    } else if (ledger->last_emitted_ns >= ledger->whole_from_ns) {
        wh_notice_add(recording, (struct wh_notice){.kind = "no_baseline", .count = 1},
                      "Process %u is left out: the trace has no whole, full keyframe of it. "
                      "Record for longer, or with a larger --max-size or buffers.",
                      ledger->pid);
    } else {
        return; /* scraps from before a ring was overwritten */
    }
    recording->partial = true;
}

/* Returns a struct start for each that has figures, oldest first. */
static GArray *find_recorded(struct wh_recording *recording, const struct wh_ledgers *ledgers)
{
    GArray *starts = WH_ARRAY_OF(struct start);
    WH_EACH (const struct wh_ledger, ledger, ledgers->all) {
        if (!wh_window_admits(recording, ledger))
            continue;
        struct start start = {ledger, wh_ledger_start(ledger)};
        recording->lost_events += ledger->lost_events;
        if (start.at_ns == INT64_MAX)
            explain_absence(recording, ledger);
        else
            g_array_append_val(starts, start);
    }
    g_array_sort(starts, oldest_first);
    return starts;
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

static void close_ledger(struct wh_closing *closing, GHashTable *timers_by_name,
                         GHashTable *requests_by_name, GHashTable *shared_by_identity)
{
    closing->resources = g_hash_table_new(NULL, NULL);
    closing->timers = g_hash_table_new(NULL, NULL);
    wh_close_process(closing);
    wh_close_tasks(closing);
    wh_close_folds(closing);
    wh_close_usages(closing);
    wh_close_timers(closing, timers_by_name);
    wh_close_tallies(closing);
    wh_close_native(closing);
    wh_close_evidence(closing);
    wh_close_syscalls(closing);
    wh_close_loops(closing);
    wh_close_family(closing);
    wh_close_history(closing);
    wh_close_requests(closing, requests_by_name);
    wh_close_laps(closing);
    wh_close_conduct(closing);
    wh_close_resources(closing->process);
    wh_close_blame(closing);
    wh_close_shared(closing, shared_by_identity);
    WH_UNREF(g_hash_table, closing->resources, closing->timers);
}

static void link_processes(struct wh_recording *recording, const GArray *closings)
{
    g_autoptr(GHashTable) by_id = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) hosts = g_hash_table_new(g_str_hash, g_str_equal);
    WH_EACH (struct wh_process, process, recording->processes) {
        recording->threads += process->threads->len;
        recording->duration_ns = MAX(recording->duration_ns, process->end_ns);
        wh_add_by_id(by_id, process->id, process);
        g_hash_table_add(hosts, (void *)process->host);
    }
    recording->hosts = g_hash_table_size(hosts);
    WH_EACH_IN (const struct wh_closing, closing, closings) {
        struct wh_process *parent = wh_by_id(by_id, closing->ledger->process.forked_from);
        if (parent && parent != closing->process)
            closing->process->forked_from = parent;
        wh_close_notices(closing);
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

static void add_processes(struct wh_recording *recording, const GArray *starts)
{
    g_autoptr(GHashTable) libraries = wh_libraries_new();
    g_autoptr(GHashTable) timers_by_name = wh_timers_by_name_new();
    g_autoptr(GHashTable) requests_by_name = wh_requests_by_name_new();
    g_autoptr(GHashTable) shared = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GArray) closings = WH_ARRAY_OF(struct wh_closing);
    WH_EACH_IN (const struct start, start, starts) {
        const struct wh_ledger *ledger = start->ledger;
        g_autoptr(GHashTable) syscalls =
            g_hash_table_new_full(wh_syscall_hash, wh_syscall_equal, g_free, NULL);
        struct wh_closing closing = {ledger,
                                     wh_process_add(recording),
                                     recording->epoch_ns - ledger->clock_offset_ns,
                                     .libraries = libraries,
                                     .syscalls = syscalls,
                                     .inconsistent = ledger->inconsistent};
        close_ledger(&closing, timers_by_name, requests_by_name, shared);
        g_array_append_val(closings, closing);
    }
    link_processes(recording, closings);
    wh_join_processes(recording);
    wh_finish_timers(recording, timers_by_name);
    wh_finish_requests(recording, requests_by_name);
    rank_resources(recording);
}

struct wh_recording *wh_recording_of(const struct wh_ledgers *ledgers, GError **error)
{
    if (!wh_window_check(ledgers, error))
        return NULL;
    struct wh_recording *recording = wh_recording_new(&ledgers->options);
    recording->events = ledgers->events;
    recording->lost_events = ledgers->lost_events;
    copy_notices(recording, ledgers);
    g_autoptr(GArray) starts = find_recorded(recording, ledgers);
    if (!starts->len) {
        explain_emptiness(recording, error);
        wh_recording_free(recording);
        return NULL;
    }
    if (recording->lost_events) {
        recording->partial = true;
        wh_notice_add(recording,
                      (struct wh_notice){.kind = "lost_events", .count = recording->lost_events},
                      "Events were lost (%s), so figures may be too low. If LTTng dropped them, "
                      "record with larger buffers.",
                      wh_count(recording->lost_events).text);
    }
    recording->epoch_ns = g_array_index(starts, struct start, 0).at_ns;
    if (ledgers->options.window.given)
        recording->skipped_ns = (uint64_t)MAX(recording->epoch_ns - ledgers->bounds.zero_ns, 0);
    add_processes(recording, starts);
    if (recording->estimated)
        wh_notice_add(
            recording, (struct wh_notice){.kind = "estimated", .count = 1},
            recording->options.is_dump
                ? "Read from outside. Times are only what was seen: a wait may be far "
                  "older."
                : "Sampled from outside, so every figure is an estimate, and brief waits "
                  "may go uncounted. Acquisitions, hold times and percentiles are unknown.");
    return recording;
}
