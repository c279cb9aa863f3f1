#include "analysis/findings/situation.h"
#include "analysis/output/output.h"
#include "analysis/read/kept_notices.h"
#include "cli/clock.h"
#include "cli/commands.h"
#include "cli/error.h"
#include "cli/message.h"
#include "cli/recording/settings.h"
#include "cli/sampling/sampler.h"
#include "cli/verbatim.h"

#include <stdlib.h>

/* As long as the rules for deadlocks and hangs want to see everything stand still. */
#define WATCH_S 0.52

static gboolean as_json, unfold;

static const GOptionEntry options[] = {
    WH_PID_OPTION("The process to look into, with its descendants"),
    {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print a report's JSON, with every stack", NULL},
    {"unfold", 0, 0, G_OPTION_ARG_NONE, &unfold, "List threads and tasks that are alike one by one",
     NULL},
    WH_SHOW_VERBATIM_OPTION(wh_settings.verbatim),
    G_OPTION_ENTRY_NULL,
};

static void feed(void *builder, const struct wh_envelope *envelope, const struct wh_event *event)
{
    wh_builder_feed(builder, envelope, event);
}

static bool watch(struct wh_builder *builder, GError **error)
{
    g_autoptr(wh_sampler) sampler = wh_sampler_new(
        wh_settings.pid, (struct wh_sampler_options){wh_settings.verbatim, .is_dump = true},
        &(struct wh_sink){feed, builder, wh_clock_offset()}, error);
    if (!sampler)
        return false;
    wh_builder_begin_trace(builder, 0);
    gint64 next = wh_sampler_step(sampler), end = wh_deadline_in(WATCH_S);
    while (wh_sampler_is_on(sampler)) {
        g_usleep((gulong)wh_ms_until(MIN(next, end)) * 1000);
        if (!wh_ms_until(end))
            break;
        next = wh_sampler_step(sampler);
    }
    wh_sampler_finish(sampler);
    WH_EACH_IN (const struct wh_kept_notice, notice, wh_sampler_notices(sampler))
        wh_builder_notice(builder,
                          (struct wh_notice){notice->kind, NULL, notice->count, notice->message},
                          notice->partial);
    return true;
}

static bool dump(GError **error)
{
    g_autoptr(wh_builder) builder = wh_builder_new(
        &(struct wh_analysis_options){.verbatim = wh_settings.verbatim, .is_dump = true});
    if (!watch(builder, error))
        return false;
    g_autoptr(wh_report) report = wh_report_of(wh_builder_ledgers(builder), NULL);
    if (!report)
        return wh_fail(error, WH_CLI_FAILED, "process %d ended before it could be read.",
                       wh_settings.pid);
    wh_keep_lasting_findings(report->findings);
    struct wh_text_options style = {.unfold = unfold, .colour = wh_wants_colour(stdout)};
    return as_json ? wh_write_json(report, stdout, error)
                   : wh_write_dump(report, &style, stdout, error);
}

static int dump_main(char **operands)
{
    if (operands[0])
        return wh_usage_error("unexpected '%s'. Name a running process with --pid PID.",
                              operands[0]);
    if (!wh_settings.pid)
        return wh_usage_error("name the process to look into, with --pid PID.");
    g_autoptr(GError) error = NULL;
    return dump(&error) ? EXIT_SUCCESS : wh_say_error(error, EXIT_FAILURE);
}

const struct wh_command wh_command_dump = {
    .name = "dump",
    .brief = "Show who waits for whom in a running process, now",
    .usage = "--pid PID",
    .summary = "Reads any running Python from outside for half a second, and changes nothing in\n"
               "it. Prints any deadlock or hang, and each thread's stack, wait and locks.",
    .examples = "  whoheld dump --pid 4242\n"
                "  whoheld dump --pid 4242 --json\n",
    .options = options,
    .main = dump_main,
};
