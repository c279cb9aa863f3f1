#include "cli/recording/outcome.h"

#include "analysis/model/each.h"
#include "analysis/output/output.h"
#include "analysis/progress.h"
#include "analysis/read/kept_symbols.h"
#include "cli/message.h"
#include "cli/recording/page.h"
#include "cli/recording/pieces.h"
#include "cli/recording/profiling.h"

struct wh_report *wh_print_report(const struct wh_folder *folder, bool stopped_early, FILE *stream,
                                  GError **error)
{
    struct wh_analysis_options options = {.stopped_early = stopped_early,
                                          .keep_timeline = wh_settings.html != NULL,
                                          .verbatim = wh_settings.verbatim};
    wh_progress_begin();
    g_autoptr(wh_report) report = wh_analyse((const char *[]){folder->ctf, NULL}, &options, error);
    wh_progress_end();
    struct wh_text_options style = {.colour = wh_wants_colour(stream),
                                    .compare = wh_profiling.compare};
    if (!report || !wh_write_text(report, &style, stream, error))
        return NULL;
    fflush(stream);
    wh_kept_symbols_write(report->recording, folder->ctf);
    if (wh_settings.html)
        wh_page_save(report, wh_settings.html);
    return g_steal_pointer(&report);
}

bool wh_is_empty_trace(const GError *error)
{
    return g_error_matches(error, WH_ANALYSIS_ERROR, WH_ANALYSIS_EMPTY) ||
           g_error_matches(error, WH_ANALYSIS_ERROR, WH_ANALYSIS_NOT_A_TRACE);
}

/* The top of a long report is easily missed. Returns whether there were any. */
static bool say_troubles(const struct wh_capture *capture)
{
    g_autoptr(GArray) notices = wh_troubles_describe(capture->troubles);
    WH_EACH_IN (struct wh_kept_notice, notice, notices) {
        /* These were said as they happened. */
        if (!g_strv_contains((const char *[]){"cut_off", "disk_full", NULL}, notice->kind))
            wh_say("%s", notice->message);
    }
    return notices->len > 0;
}

bool wh_capture_report(const struct wh_capture *capture, bool stopped_early, FILE *stream,
                       const char *if_empty)
{
    const struct wh_folder *folder = capture->folder;
    if (!folder) {
        say_troubles(capture);
        bool relayed = capture->settings->relay_url && !*capture->troubles->cut_off;
        if (relayed)
            wh_say("the trace went to the relay. In its output folder: whoheld report %s/%s*",
                   g_get_host_name(), capture->session);
        return relayed;
    }

    g_autoptr(GPtrArray) pieces = wh_pieces_list(folder->ctf);
    if (!pieces->len) {
        bool is_explained = say_troubles(capture);
        wh_say("%s", is_explained ? "nothing could be recorded, so there is no report." : if_empty);
        /* A daemon that hangs may yet write there. */
        if (!capture->troubles->daemon_hung)
            wh_folder_discard(folder);
        return false;
    }

    g_autoptr(GError) error = NULL;
    g_autoptr(wh_report) report = wh_print_report(folder, stopped_early, stream, &error);
    if (report)
        say_troubles(capture);
    else
        wh_say("%s", error->message);
    if (capture->buffers.cramped && (!report || report->recording->lost_events))
        wh_say("the buffers were small, for lack of room in " WH_SHM ". " WH_SHM_ADVICE);
    return report != NULL;
}

void wh_capture_say_where(const struct wh_capture *capture)
{
    if (capture->folder && g_file_test(capture->folder->ctf, G_FILE_TEST_IS_DIR))
        wh_say("the trace is in %s", capture->folder->path);
}
