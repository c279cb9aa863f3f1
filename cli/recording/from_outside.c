#include "cli/recording/from_outside.h"

#include "analysis/model/each.h"
#include "analysis/read/kept_notices.h"
#include "cli/clock.h"
#include "cli/error.h"
#include "cli/message.h"
#include "cli/recording/disk_cap.h"
#include "cli/recording/outcome.h"
#include "cli/recording/stopping.h"
#include "cli/sampling/sampling.h"

#include <stdlib.h>

static const char *unsupported_option(void)
{
    return wh_trigger_is_wanted(&wh_settings.trigger) ? "--trigger"
           : wh_settings.requests                     ? "--requests"
           : wh_settings.flight_recorder              ? "--flight-recorder"
           : wh_settings.relay_url                    ? "--relay"
                                                      : NULL;
}

static void supervise(struct wh_sampling *sampling, const struct wh_folder *folder, uint64_t cap,
                      struct wh_troubles *troubles)
{
    gint64 end = wh_announce_recording(wh_settings.pid, 0);
    while (wh_sampling_is_on(sampling) && wh_ms_until(end) > 0 && !troubles->disk_ran_low) {
        if (wh_stop_comes_before(end))
            return;
        troubles->disk_ran_low = wh_folder_is_low(folder);
        if (cap && wh_disk_cap_wants_rotation(folder->ctf, cap)) {
            wh_sampling_rotate(sampling);
            troubles->deleted_chunks +=
                wh_disk_cap_trim(folder->ctf, wh_disk_cap_for_archives(cap), g_get_real_time());
        }
    }
}

static bool sample(struct wh_sampling *sampling, const struct wh_folder *folder)
{
    struct wh_troubles troubles = {0};
    supervise(sampling, folder, MIN(wh_settings.max_size, wh_disk_cap_most(wh_folder_room(folder))),
              &troubles);
    g_autoptr(GError) error = NULL;
    if (!wh_sampling_stop(sampling, &error))
        g_strlcpy(troubles.cut_off, error->message, sizeof troubles.cut_off);
    g_autoptr(GArray) notices = wh_troubles_describe(&troubles);
    WH_EACH_IN (const struct wh_kept_notice, notice, notices) {
        wh_kept_notices_add(folder->ctf, *notice);
        wh_say("%s", notice->message);
    }
    return !error && !troubles.disk_ran_low;
}

int wh_record_from_outside(void)
{
    if (unsupported_option()) {
        wh_say("%s needs whoheld's library in the process, and sampling from outside has none. "
               "Leave it out, or start the program with 'whoheld run'.",
               unsupported_option());
        return EXIT_FAILURE;
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(wh_folder) folder = wh_folder_claim(wh_settings.output, &error);
    if (!folder)
        return wh_say_error(error, EXIT_FAILURE);
    wh_hold_stop_signals();
    g_autoptr(wh_sampling) sampling =
        wh_sampling_start(wh_settings.pid, folder->ctf, wh_settings.verbatim, &error);
    if (!sampling) {
        wh_folder_discard(folder);
        return wh_say_error(error, EXIT_FAILURE);
    }
    wh_say("process %d %s sampled from outside, and all figures are estimates.", wh_settings.pid,
           wh_settings.outside ? "is" : "has no preload, so it is");
    bool is_whole = sample(sampling, folder);
    if (wh_settings.starter)
        return EXIT_SUCCESS;
    wh_release_stop_signals();

    g_autoptr(wh_report) report = wh_print_report(folder, true, stdout, &error);
    if (!report && wh_is_empty_trace(error)) {
        wh_folder_discard(folder);
        wh_say("process %d ended before it could be read.", wh_settings.pid);
        return EXIT_FAILURE;
    }
    if (!report)
        wh_say("%s", error->message);
    wh_say("the trace is in %s", folder->path);
    return report && is_whole ? EXIT_SUCCESS : EXIT_FAILURE;
}
