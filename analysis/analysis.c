#include "analysis/analysis.h"

#include "analysis/findings/findings.h"
#include "analysis/read/reader.h"

struct wh_report *wh_analyse(const char *const *folders, const struct wh_analysis_options *options,
                             GError **error)
{
    g_autoptr(wh_builder) builder = wh_builder_new(options);
    if (!wh_read_traces(folders, builder, error))
        return NULL;
    struct wh_recording *recording = wh_builder_finish(builder, error);
    if (!recording)
        return NULL;
    struct wh_report *report = g_new(struct wh_report, 1);
    *report = (struct wh_report){recording, wh_find(recording)};
    return report;
}

void wh_report_free(struct wh_report *report)
{
    if (!report)
        return;
    g_ptr_array_unref(report->findings);
    wh_recording_free(report->recording);
    g_free(report);
}
