#include "analysis/analysis.h"

#include "analysis/findings/findings.h"
#include "analysis/findings/native.h"
#include "analysis/model/closing/finish.h"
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

struct wh_report *wh_analyse(const char *const *folders, const struct wh_analysis_options *options,
                             GError **error)
{
    g_autoptr(wh_builder) builder = wh_builder_new(options);
    wh_kept_notices_read(folders, builder);
    wh_kept_symbols_read(folders, builder);
    if (!wh_read_traces(folders, options ? &options->window : &(struct wh_window){0}, builder,
                        error))
        return NULL;
    wh_progress_show("working out who waited for whom", 0, 0);
    return wh_report_of(wh_builder_ledgers(builder), error);
}

void wh_analyse_each(const char *const *folders, const struct wh_analysis_options *options,
                     const GArray *windows,
                     void (*take)(const struct wh_report *, const GError *, void *), void *argument)
{
    struct wh_analysis_options each = *options;
    WH_EACH_IN (const struct wh_window, window, windows) {
        g_autoptr(GError) error = NULL;
        each.window = *window;
        g_autoptr(wh_report) report = wh_analyse(folders, &each, &error);
        take(report, error, argument);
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
