#include "cli/recording/recorder.h"

#include "cli/clock.h"
#include "cli/error.h"
#include "cli/lttng/daemon.h"
#include "cli/lttng/roster.h"
#include "cli/lttng/session.h"
#include "cli/message.h"
#include "cli/recording/disk_cap.h"
#include "cli/recording/lost_metadata.h"

#include <unistd.h>

enum {
    DAEMON_CHECK_S = 2,
};

static uint64_t disk_cap(const struct wh_recorder *recorder)
{
    return recorder->settings->flight_recorder ? 0 : recorder->settings->max_size;
}

struct wh_recorder *wh_recorder_start(const struct wh_settings *settings, const char *filter,
                                      pid_t pid, GError **error)
{
    g_autoptr(wh_recorder) recorder = g_new0(struct wh_recorder, 1);
    recorder->settings = settings;
    recorder->session = wh_roster_new_name(pid ? pid : getpid());
    recorder->next_daemon_check = wh_deadline_in(DAEMON_CHECK_S);
    bool in_memory = settings->flight_recorder;
    if (!wh_buffers_choose(&recorder->buffers, in_memory, in_memory ? settings->max_size : 0,
                           error))
        return NULL;
    if (!settings->relay_url && !(recorder->folder = wh_folder_claim(settings->output, error)))
        return NULL;

    struct wh_session_plan plan = {
        .name = recorder->session,
        .folder = recorder->folder && !in_memory ? recorder->folder->ctf : NULL,
        .relay_url = settings->relay_url,
        .filter = filter,
        .by_pid = pid != 0,
        /* Rotation keeps the cap. This bounds the trace if whoheld is killed. */
        .stream_size = disk_cap(recorder),
        .buffers = recorder->buffers,
    };
    g_autoptr(GError) failure = NULL;
    bool started = wh_session_start(&plan, &failure);
    /* A flight recorder has only checked its folder, and claims it again when it has a use. */
    if (recorder->folder && (!started || in_memory)) {
        if (!started && wh_folder_is_full(recorder->folder)) {
            g_clear_error(&failure);
            g_set_error(&failure, WH_CLI_ERROR, WH_CLI_NO_SPACE,
                        "the disk of %s is full. Free some space, or choose another with -o.",
                        recorder->folder->path);
        }
        wh_folder_discard(recorder->folder);
        g_clear_pointer(&recorder->folder, wh_folder_free);
    }
    if (!started) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return NULL;
    }
    /* Metadata is written last, and without it a trace that filled the disk could not be read. */
    if (recorder->folder)
        wh_folder_reserve_space(recorder->folder);
    if (in_memory)
        wh_say("flight recorder on. To write out the last seconds: whoheld snapshot --pid %d",
               pid ? pid : getpid());
    return g_steal_pointer(&recorder);
}

void wh_recorder_cut_off(struct wh_recorder *recorder, const GError *error)
{
    if (!recorder->cut_off)
        wh_say("%s The recording is incomplete.", error->message);
    recorder->cut_off = true;
    recorder->daemon_hung |= error->code == WH_CLI_NO_ANSWER;
}

/* LTTng tells nobody when it runs out of room. */
static void watch_space(struct wh_recorder *recorder)
{
    recorder->shm_ran_out |= wh_free_space(WH_SHM) < recorder->buffers.process_size;
    recorder->disk_ran_out |= recorder->folder && wh_folder_is_full(recorder->folder);
}

static void watch_daemon(struct wh_recorder *recorder)
{
    if (recorder->cut_off || wh_ms_until(recorder->next_daemon_check) > 0)
        return;
    recorder->next_daemon_check = wh_deadline_in(DAEMON_CHECK_S);
    g_autoptr(GError) error = NULL;
    if (!wh_daemon_check(&error))
        wh_recorder_cut_off(recorder, error);
}

static void finish(struct wh_recorder *recorder)
{
    recorder->finished = true;
    gint64 stop_time = g_get_real_time();
    struct wh_folder *folder = recorder->folder;
    g_autoptr(GPtrArray) processes = folder ? wh_folder_list_processes(folder) : g_ptr_array_new();
    if (folder)
        wh_folder_give_up_reserve(folder);
    g_autoptr(GError) error = NULL;
    uint64_t cap = disk_cap(recorder);
    if (!wh_session_finish(recorder->session, cap != 0, processes->len, &error))
        wh_recorder_cut_off(recorder, error);
    watch_space(recorder);
    if (folder && cap)
        recorder->deleted_chunks += wh_disk_cap_trim(folder->ctf, cap, stop_time);
}

void wh_recorder_tend(struct wh_recorder *recorder)
{
    if (recorder->finished)
        return;
    watch_space(recorder);
    if (recorder->disk_ran_out) {
        wh_say("the disk is full, so the recording ends here.");
        finish(recorder);
        return;
    }
    watch_daemon(recorder);
    uint64_t cap = disk_cap(recorder);
    if (!cap || !recorder->folder || recorder->cut_off)
        return;
    const char *ctf = recorder->folder->ctf;
    recorder->deleted_chunks +=
        wh_disk_cap_trim(ctf, wh_disk_cap_for_archives(cap), g_get_real_time());
    g_autoptr(GError) error = NULL;
    if (wh_disk_cap_wants_rotation(ctf, cap) && !wh_session_rotate(recorder->session, &error))
        wh_recorder_cut_off(recorder, error);
}

void wh_recorder_stop(struct wh_recorder *recorder, bool program_lives)
{
    g_autoptr(GError) error = NULL;
    if (recorder->settings->flight_recorder && program_lives) {
        recorder->folder = wh_folder_claim(recorder->settings->output, &error);
        if (!recorder->folder ||
            !wh_session_snapshot(recorder->session, recorder->folder->ctf, &error))
            wh_recorder_cut_off(recorder, error);
    }
    if (!recorder->finished) {
        watch_space(recorder);
        finish(recorder);
    }
}

void wh_recorder_mend(const struct wh_recorder *recorder)
{
    if (recorder->folder && (recorder->cut_off || recorder->disk_ran_out) && !recorder->daemon_hung)
        wh_restore_metadata(recorder->folder, &recorder->buffers);
}

void wh_recorder_cancel(struct wh_recorder *recorder)
{
    wh_session_finish(recorder->session, false, 0, NULL);
    if (recorder->folder)
        wh_folder_discard(recorder->folder);
}

void wh_recorder_free(struct wh_recorder *recorder)
{
    g_free(recorder->session);
    g_clear_pointer(&recorder->folder, wh_folder_free);
    g_free(recorder);
}
