#include "cli/recording/troubles.h"

#include "analysis/model/obstacle.h"
#include "analysis/model/words.h"
#include "cli/lttng/buffers.h"

static void clear_notice(void *notice)
{
    g_free(((struct wh_kept_notice *)notice)->message);
}

G_GNUC_PRINTF(3, 4)
static void add(GArray *notices, struct wh_kept_notice notice, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    notice.message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_array_append_val(notices, notice);
}

static struct wh_kept_notice partial(const char *kind, uint64_t count)
{
    return (struct wh_kept_notice){.kind = kind, .count = count, .partial = true};
}

static struct wh_kept_notice remark(const char *kind, uint64_t count)
{
    return (struct wh_kept_notice){.kind = kind, .count = count};
}

static const char *explain(unsigned absence)
{
    if (absence == WH_ABSENT_QUIET)
        return "its tracer has gone quiet or never started, so as not to harm it";
    if (absence == WH_ABSENT_NOT_PRELOADED)
        return "it was started without whoheld's library in LD_PRELOAD";
    return wh_obstacle_explanation(absence);
}

/* What is known of why LTTng did not take a process in. */
static const char *advise(const struct wh_troubles *troubles)
{
    if (troubles->daemon_lacks_descriptors)
        return " LTTng's daemon ran out of descriptors: raise the hard limit (ulimit -Hn), end "
               "lttng-sessiond, and let whoheld start it again.";
    if (troubles->shm_ran_out || *troubles->cut_off)
        return ""; /* another notice has it */
    if (troubles->daemon_is_slow)
        return " This LTTng takes in only about five processes a second: upgrade to lttng-tools "
               "2.13.11, or end lttng-sessiond and let whoheld start it.";
    return " That happens to a process that ends before LTTng gets to it, or that looks for "
           "another LTTng daemon.";
}

static void add_absences(GArray *notices, const struct wh_troubles *troubles)
{
    /* A snapshot, or the trace of a killed whoheld, can have events from after the last call. */
    uint64_t awaited = troubles->absences.awaited;
    if (awaited)
        add(notices, partial("awaited_processes", awaited),
            "%s Python %s not reached the trace when whoheld last looked, and may be missing.%s",
            wh_count(awaited).text, awaited == 1 ? "process had" : "processes had",
            advise(troubles));
    for (unsigned absence = 0; absence < WH_ABSENCES; absence++) {
        uint64_t count =
            troubles->absences.settled[absence] + troubles->absences.explained[absence];
        if (count)
            add(notices, partial("missing_processes", count), "%s Python %s because %s.%s",
                wh_count(count).text,
                count == 1 ? "process is missing," : "processes are missing, each",
                explain(absence), absence == WH_OBSTACLE_NONE ? advise(troubles) : "");
    }
}

GArray *wh_troubles_describe(const struct wh_troubles *troubles)
{
    GArray *notices = g_array_new(false, false, sizeof(struct wh_kept_notice));
    g_array_set_clear_func(notices, clear_notice);
    if (*troubles->cut_off)
        add(notices, partial("cut_off", 1), "The recording is incomplete: %s", troubles->cut_off);
    if (troubles->whoheld_killed)
        add(notices, partial("recorder_killed", 1),
            "whoheld was killed, so the recording ended early.");
    if (troubles->disk_ran_low)
        add(notices, partial("disk_full", 1),
            "The recording ended early, because its disk was getting full. Free some space, choose "
            "another with -o, or keep only the newest part with --max-size.");
    add_absences(notices, troubles);
    if (troubles->shm_ran_out)
        add(notices, remark("shm_full", 1),
            WH_SHM " filled up, which keeps new processes from being recorded. " WH_SHM_ADVICE);
    if (troubles->deleted_chunks)
        add(notices, remark("deleted_chunks", troubles->deleted_chunks),
            "The older part of the trace was deleted, to keep within --max-size.");
    if (troubles->forgotten)
        add(notices, remark("forgotten_processes", troubles->forgotten),
            "To bound its memory, the flight recorder let go of the processes that had ended "
            "longest ago (%s).",
            wh_count(troubles->forgotten).text);
    return notices;
}

void wh_troubles_save(const struct wh_troubles *troubles, const char *ctf,
                      bool readable_only_at_end)
{
    g_autoptr(GArray) notices = wh_troubles_describe(troubles);
    if (readable_only_at_end && !troubles->ended)
        add(notices, partial("unfinished", 1),
            "The recording is still on, or whoheld was killed before it could end it.");
    wh_kept_notices_write(
        &(struct wh_kept_notices){troubles->began * 1000, troubles->ended * 1000, notices}, ctf);
}
