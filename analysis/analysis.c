#include "analysis/analysis.h"

#include "analysis/findings/findings.h"
#include "analysis/findings/native.h"
#include "analysis/model/closing/finish.h"
#include "analysis/model/each.h"
#include "analysis/progress.h"
#include "analysis/read/kept_notices.h"
#include "analysis/read/kept_symbols.h"
#include "analysis/read/reader.h"
#include "analysis/replay/critical_path.h"
#include "analysis/replay/gains.h"

struct wh_report *wh_report_of(const struct wh_ledgers *ledgers, GError **error)
{
    struct wh_recording *recording = wh_recording_of(ledgers, error);
    if (!recording)
        return NULL;
    struct wh_report *report = g_new(struct wh_report, 1);
    *report = (struct wh_report){recording, .findings = wh_find(recording)};
    wh_predict_gains(recording, report->findings);
    report->critical_path = wh_critical_path_of(recording, report->findings);
    wh_say_native_is_missing(recording, report->findings);
    return report;
}

static bool read_all(const char *const *folders, const struct wh_window *window,
                     struct wh_builder *builder, GError **error)
{
    wh_kept_notices_read(folders, builder);
    wh_kept_symbols_read(folders, builder);
    return wh_read_traces(folders, window, builder, error);
}

struct wh_report *wh_analyse(const char *const *folders, const struct wh_analysis_options *options,
                             GError **error)
{
    g_autoptr(wh_builder) builder = wh_builder_new(options);
    if (!read_all(folders, options ? &options->window : &(struct wh_window){0}, builder, error))
        return NULL;
    wh_progress_show("working out who waited for whom", 0, 0);
    return wh_report_of(wh_builder_ledgers(builder), error);
}

/* Each takes in the events of all, so a batch is kept short. */
static bool can_join(const struct wh_window *batch, const struct wh_window *next)
{
    static const uint64_t LONGEST_NS = 2000000000;
    return batch->is_block && next->is_block && batch->from_ns && next->from_ns >= batch->to_ns &&
           next->to_ns - batch->from_ns <= LONGEST_NS;
}

void wh_analyse_each(const char *const *folders, const struct wh_analysis_options *options,
                     const GArray *windows,
                     void (*take)(const struct wh_report *, const GError *, void *), void *argument)
{
    const struct wh_window *all = (const struct wh_window *)windows->data;
    for (guint first = 0, end; first < windows->len; first = end) {
        struct wh_analysis_options batch = *options;
        batch.window = all[first];
        for (end = first + 1; end < windows->len && can_join(&batch.window, &all[end]); end++)
            batch.window.to_ns = all[end].to_ns;
        g_autoptr(wh_builder) leader = wh_builder_new(&batch);
        g_autoptr(GPtrArray) builders = g_ptr_array_new();
        for (guint i = first; i < end; i++)
            g_ptr_array_add(builders,
                            end - first > 1 ? wh_builder_add_follower(leader, all[i]) : leader);

        g_autoptr(GError) unread = NULL;
        read_all(folders, &batch.window, leader, &unread);
        WH_EACH (const struct wh_builder, builder, builders) {
            g_autoptr(GError) error = NULL;
            g_autoptr(wh_report) report =
                unread ? NULL : wh_report_of(wh_builder_ledgers(builder), &error);
            take(report, unread ?: error, argument);
        }
    }
}

void wh_report_free(struct wh_report *report)
{
    if (!report)
        return;
    g_clear_pointer(&report->critical_path, wh_critical_path_free);
    g_ptr_array_unref(report->findings);
    wh_recording_free(report->recording);
    g_free(report);
}
