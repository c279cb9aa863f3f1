#include "cli/recording/outcome.h"

#include "analysis/output/output.h"
#include "cli/lttng/daemon.h"
#include "cli/message.h"
#include "cli/recording/page.h"
#include "cli/recording/profiling.h"

struct wh_report *wh_print_report(const struct wh_folder *folder, bool stopped_early, FILE *stream,
                                  GError **error)
{
    struct wh_analysis_options options = {.stopped_early = stopped_early,
                                          .keep_timeline = wh_settings.html != NULL};
    g_autoptr(wh_report) report = wh_analyse((const char *[]){folder->ctf, NULL}, &options, error);
    struct wh_text_options style = {.colour = wh_wants_colour(stream),
                                    .compare = wh_profiling.compare};
    if (!report || !wh_write_text(report, &style, stream, error))
        return NULL;
    fflush(stream);
    if (wh_settings.html)
        wh_page_save(report, wh_settings.html);
    return g_steal_pointer(&report);
}

bool wh_is_empty_trace(const GError *error)
{
    return g_error_matches(error, WH_ANALYSIS_ERROR, WH_ANALYSIS_EMPTY) ||
           g_error_matches(error, WH_ANALYSIS_ERROR, WH_ANALYSIS_NOT_A_TRACE);
}

static void say_what_is_missing(const struct wh_recorder *recorder, bool lost_events)
{
    if (recorder->folder && recorder->disk_ran_out)
        wh_say("the disk of %s filled up, so the trace is incomplete. Free some space, choose "
               "another with -o, or use --max-size.",
               recorder->folder->path);
    if (recorder->shm_ran_out)
        wh_say(WH_SHM " filled up: any process that started meanwhile is missing. " WH_SHM_ADVICE);
    else if (recorder->buffers.cramped && (lost_events || recorder->settings->flight_recorder))
        wh_say("the buffers were small, for lack of room in " WH_SHM ". " WH_SHM_ADVICE);
    if (recorder->deleted_chunks)
        wh_say("the older part of the trace was deleted, to keep within --max-size.");
}

/* A process that a slow daemon kept waiting too long leaves no sign in the trace. */
static bool outran_daemon(const struct wh_recording *recording)
{
    enum {
        BURST = 12,
        BURST_S = 3,
    };
    struct wh_process *const *processes = (struct wh_process *const *)recording->processes->pdata;
    for (guint i = BURST; i < recording->processes->len; i++) {
        if (processes[i]->start_ns - processes[i - BURST]->start_ns <
            BURST_S * UINT64_C(1000000000))
            return wh_daemon_pauses_for_each_process();
    }
    return false;
}

static bool say_why_no_report(const struct wh_recorder *recorder)
{
    say_what_is_missing(recorder, false);
    if (recorder->cut_off)
        return false;
    if (recorder->settings->relay_url)
        wh_say("the trace went to the relay. In its output folder: whoheld report %s/%s*",
               g_get_host_name(), recorder->session);
    else
        wh_say("the flight recorder's memory went with the program, so there is no report. Take "
               "one while it runs, with 'whoheld snapshot'.");
    return true;
}

bool wh_recorder_report(const struct wh_recorder *recorder, bool stopped_early, FILE *stream,
                        const char *if_empty)
{
    const struct wh_folder *folder = recorder->folder;
    if (!folder)
        return say_why_no_report(recorder);

    bool troubled = recorder->cut_off || recorder->disk_ran_out;
    g_autoptr(GError) error = NULL;
    g_autoptr(wh_report) report =
        wh_print_report(folder, stopped_early && !troubled, stream, &error);
    bool empty = wh_is_empty_trace(error);
    if (empty && (troubled || recorder->shm_ran_out))
        wh_say("nothing could be recorded, so there is no report.");
    else if (error)
        wh_say("%s", empty ? if_empty : error->message);
    say_what_is_missing(recorder, report && report->recording->lost_events);
    if (report && !recorder->settings->pid && outran_daemon(report->recording))
        wh_say("processes started faster than this LTTng takes them in, so some may have been "
               "delayed, or be missing. Upgrade to lttng-tools 2.13.11, or end lttng-sessiond and "
               "let whoheld start it.");
    /* A daemon that failed us may yet write there. */
    if (empty && !recorder->cut_off)
        wh_folder_discard(folder);
    else
        wh_say("the trace is in %s", folder->path);
    return report != NULL;
}
