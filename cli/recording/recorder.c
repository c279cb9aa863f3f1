#include "cli/recording/recorder.h"

#include "cli/clock.h"
#include "cli/error.h"
#include "cli/lttng/daemon.h"
#include "cli/lttng/roster.h"
#include "cli/lttng/session.h"
#include "cli/message.h"
#include "cli/recording/disk_cap.h"
#include "cli/recording/pieces.h"
#include "cli/recording/spare_metadata.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define DAEMON_CHECK_S 0.5

enum {
    /* More than `record` waits for a process to connect, before its time starts to count. */
    OVERTIME_S = 15,
    /* A roll call takes longer as the trace grows, and is then made more rarely. */
    ROLL_CALL_US = G_USEC_PER_SEC,
    ROLL_CALL_SHARE = 20,
};

static bool is_in_memory(const struct wh_recorder *recorder)
{
    return recorder->settings->flight_recorder;
}

bool wh_recorder_is_on(const struct wh_recorder *recorder)
{
    return !recorder->troubles->ended && !*recorder->troubles->cut_off;
}

void wh_recorder_cut_off(struct wh_recorder *recorder, const GError *error)
{
    struct wh_troubles *troubles = recorder->troubles;
    troubles->daemon_hung |= error->code == WH_CLI_NO_ANSWER;
    /* A keeper may find that the session was never made, or that another whoheld removed it. */
    if (*troubles->cut_off || troubles->recorder_killed)
        return;
    wh_say("%s The recording is incomplete.", error->message);
    g_strlcpy(troubles->cut_off, error->message, sizeof troubles->cut_off);
}

static void save_troubles(struct wh_recorder *recorder)
{
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-*): it is a copy, byte for byte
    if (!recorder->ctf || memcmp(&recorder->saved, recorder->troubles, sizeof recorder->saved) == 0)
        return;
    memcpy(&recorder->saved, recorder->troubles, sizeof recorder->saved);
    wh_troubles_save(recorder->troubles, recorder->ctf, !is_in_memory(recorder));
}

/* `stopped` is as for wh_roll_call. */
static void call_roll(struct wh_recorder *recorder, gint64 stopped)
{
    gint64 start = g_get_monotonic_time();
    wh_roll_call(&recorder->roll, recorder->ctf, stopped, &recorder->troubles->absences);
    gint64 now = g_get_monotonic_time();
    recorder->next_roll_call = now + MAX(ROLL_CALL_US, (now - start) * ROLL_CALL_SHARE);
}

static void finish(struct wh_recorder *recorder)
{
    struct wh_troubles *troubles = recorder->troubles;
    const char *ctf = recorder->ctf;
    gint64 stopped = g_get_real_time();
    g_autoptr(GPtrArray) processes = ctf ? wh_pieces_list_open(ctf) : g_ptr_array_new();
    if (recorder->folder)
        wh_folder_give_up_reserve(recorder->folder);
    g_autoptr(GError) error = NULL;
    if (!wh_session_finish(recorder->session, recorder->cap || is_in_memory(recorder),
                           processes->len, &error))
        wh_recorder_cut_off(recorder, error);
    troubles->ended = stopped;

    call_roll(recorder, stopped);
    wh_roll_close(&recorder->roll);
    if (ctf)
        wh_pieces_remove_strangers(ctf, false);
    if (recorder->cap)
        troubles->deleted_chunks += wh_disk_cap_trim(ctf, recorder->cap, stopped);
    save_troubles(recorder);
}

/* LTTng tells nobody when it runs out of room. */
static void watch_space(struct wh_recorder *recorder)
{
    struct wh_troubles *troubles = recorder->troubles;
    troubles->shm_ran_out |= wh_free_space(WH_SHM) < recorder->buffers.process_size;
    g_autoptr(GError) error = NULL;
    if (is_in_memory(recorder) && !wh_flight_can_go_on(&error)) {
        wh_recorder_cut_off(recorder, error);
    } else if (recorder->folder && wh_folder_is_low(recorder->folder)) {
        wh_say("the disk of %s is getting full, so the recording ends here. Free some space, "
               "choose another with -o, or use --max-size.",
               recorder->folder->path);
        troubles->disk_ran_low = true;
    }
}

static void watch_daemon(struct wh_recorder *recorder)
{
    if (*recorder->troubles->cut_off || wh_ms_until(recorder->next_daemon_check) > 0)
        return;
    recorder->next_daemon_check = wh_deadline_in(DAEMON_CHECK_S);
    recorder->troubles->daemon_lacks_descriptors |= wh_daemon_lacks_descriptors();
    g_autoptr(GError) error = NULL;
    if (!wh_daemon_check(&error))
        wh_recorder_cut_off(recorder, error);
}

static void keep_within_bounds(struct wh_recorder *recorder)
{
    struct wh_troubles *troubles = recorder->troubles;
    const char *ctf = recorder->ctf;
    bool in_memory = is_in_memory(recorder);
    gint64 archived = wh_pieces_last_archived(ctf);
    if (archived != recorder->last_archived ||
        (in_memory && wh_flight_is_too_large(&recorder->flight))) {
        recorder->last_archived = archived;
        call_roll(recorder, 0);
        wh_pieces_remove_strangers(ctf, true);
        if (in_memory)
            troubles->forgotten += wh_flight_trim(&recorder->flight);
    }
    if (!in_memory)
        troubles->deleted_chunks +=
            wh_disk_cap_trim(ctf, wh_disk_cap_for_archives(recorder->cap), g_get_real_time());

    if (!(in_memory ? wh_flight_wants_rotation(&recorder->flight)
                    : wh_disk_cap_wants_rotation(ctf, recorder->cap)))
        return;
    g_autoptr(GError) error = NULL;
    if (!wh_session_rotate(recorder->session, &error))
        wh_recorder_cut_off(recorder, error);
}

void wh_recorder_tend(struct wh_recorder *recorder)
{
    if (recorder->troubles->ended)
        return;
    watch_space(recorder);
    watch_daemon(recorder);
    /* Unwatched, what is left of a session that failed could go on writing. */
    if (recorder->troubles->disk_ran_low ||
        (*recorder->troubles->cut_off && !recorder->troubles->daemon_hung)) {
        finish(recorder);
        return;
    }
    if (wh_ms_until(recorder->next_roll_call) == 0)
        call_roll(recorder, 0);
    if (wh_recorder_is_on(recorder) && (recorder->cap || is_in_memory(recorder)))
        keep_within_bounds(recorder);
    save_troubles(recorder);
}

static void write_out(struct wh_recorder *recorder)
{
    g_autoptr(GError) error = NULL;
    /* What it holds is about to go, so any folder is better than none. */
    const char *choices[] = {recorder->settings->output, NULL};
    for (size_t i = !choices[0]; i < G_N_ELEMENTS(choices) && !recorder->folder; i++) {
        g_autoptr(wh_folder) folder = wh_folder_claim(choices[i], &error);
        if (folder && wh_flight_write_out(recorder->ctf, false, folder, &error)) {
            recorder->folder = g_steal_pointer(&folder);
            continue;
        }
        if (folder)
            wh_folder_discard(folder);
        wh_say("%s", error->message);
        g_clear_error(&error);
    }
    recorder->ctf = NULL;
    wh_scratch_remove(&recorder->flight.store);
}

void wh_recorder_stop(struct wh_recorder *recorder)
{
    if (!recorder->troubles->ended) {
        watch_space(recorder);
        recorder->next_daemon_check = 0;
        watch_daemon(recorder);
        finish(recorder);
    }
    if (is_in_memory(recorder))
        write_out(recorder);
    wh_keeper_dismiss(&recorder->keeper);
}

static void take_over(void *argument)
{
    struct wh_recorder *recorder = argument;
    recorder->troubles->recorder_killed = !recorder->troubles->ended;
    wh_recorder_stop(recorder);
    wh_roll_close(&recorder->roll);
    if (recorder->folder)
        wh_say("killed, so the recording has ended. The trace is in %s", recorder->folder->path);
}

/* Checks the folder even for a flight recorder, which claims it again when it has a use for it. */
static bool choose_place(struct wh_recorder *recorder, GError **error)
{
    const struct wh_settings *settings = recorder->settings;
    if (settings->relay_url)
        return true;
    recorder->folder = wh_folder_claim(settings->output, error);
    if (!recorder->folder)
        return false;
    if (is_in_memory(recorder)) {
        wh_folder_discard(recorder->folder);
        g_clear_pointer(&recorder->folder, wh_folder_free);
        bool started = wh_flight_start(&recorder->flight, recorder->session, settings->max_size,
                                       recorder->buffers.process_size, error);
        recorder->ctf = recorder->flight.store.path;
        return started;
    }
    if (wh_folder_is_low(recorder->folder))
        return wh_fail(error, WH_CLI_NO_SPACE,
                       "the disk of %s is full. Free some space, or choose another with -o.",
                       recorder->folder->path);
    recorder->ctf = recorder->folder->ctf;
    recorder->cap = MIN(settings->max_size, wh_disk_cap_most(wh_folder_room(recorder->folder)));
    if (recorder->cap < settings->max_size) {
        g_autofree char *size = g_format_size_full(recorder->cap, G_FORMAT_SIZE_IEC_UNITS);
        wh_say("the disk of %s can spare less than --max-size, so the newest %s are kept.",
               recorder->folder->path, size);
    }
    return true;
}

static bool start_session(struct wh_recorder *recorder, GError **error)
{
    const struct wh_settings *settings = recorder->settings;
    g_autofree char *filter = g_strdup_printf("run == %" G_GUINT64_FORMAT, recorder->run);
    bool is_unbounded = !recorder->cap && !is_in_memory(recorder);
    struct wh_session_plan plan = {
        .name = recorder->session,
        .folder = recorder->ctf,
        .relay_url = settings->relay_url,
        .filter = settings->pid ? NULL : filter,
        .by_pid = settings->pid != 0,
        .verbatim = settings->verbatim,
        /* Rotation keeps to the bounds. This is for when nobody is left to rotate. */
        .stream_size = is_in_memory(recorder) ? recorder->flight.ended : recorder->cap,
        .stop_at_size = is_unbounded && recorder->folder ? wh_folder_most(recorder->folder) : 0,
        .stop_after_s = is_unbounded && settings->seconds > 0 ? settings->seconds + OVERTIME_S : 0,
        .buffers = recorder->buffers,
    };
    recorder->troubles->daemon_is_slow = wh_daemon_pauses_for_each_process();
    recorder->troubles->began = g_get_real_time();
    save_troubles(recorder);
    wh_keeper_start(&recorder->keeper, take_over, recorder);
    int turn = wh_daemon_take_turn();
    bool started = wh_session_start(&plan, error);
    if (started && plan.folder)
        wh_keep_spare_metadata(&plan, settings->pid);
    close(turn);
    return started;
}

struct wh_recorder *wh_recorder_start(const struct wh_settings *settings, pid_t root,
                                      GError **error)
{
    void *shared = mmap(NULL, sizeof(struct wh_troubles), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) {
        g_set_error(error, WH_CLI_ERROR, WH_CLI_FAILED, "out of memory.");
        return NULL;
    }
    g_autoptr(wh_recorder) recorder = g_new(struct wh_recorder, 1);
    *recorder = (struct wh_recorder){
        .settings = settings,
        .run = ((guint64)g_random_int() << 31 ^ g_random_int()) | 1,
        .session = wh_roster_new_name(root),
        .troubles = shared,
        .next_daemon_check = wh_deadline_in(DAEMON_CHECK_S),
    };
    if (wh_daemon_remark())
        wh_say("%s", wh_daemon_remark());
    bool in_memory = is_in_memory(recorder);
    if (!wh_buffers_choose(&recorder->buffers, in_memory, in_memory ? settings->max_size / 2 : 0,
                           error) ||
        !choose_place(recorder, error) ||
        !wh_roll_open(&recorder->roll, recorder->run, settings->pid ? root : 0, error) ||
        !start_session(recorder, error)) {
        if (recorder->folder)
            wh_folder_discard(recorder->folder);
        return NULL;
    }
    /* For the notices and each process's own metadata, which are written last. */
    if (recorder->folder)
        wh_folder_reserve_space(recorder->folder);
    if (in_memory)
        wh_say("flight recorder on. To write out the last seconds: whoheld snapshot --pid %d",
               root);
    return g_steal_pointer(&recorder);
}

void wh_recorder_cancel(struct wh_recorder *recorder)
{
    wh_session_finish(recorder->session, false, 0, NULL);
    if (recorder->folder)
        wh_folder_discard(recorder->folder);
}

void wh_recorder_free(struct wh_recorder *recorder)
{
    wh_keeper_dismiss(&recorder->keeper);
    wh_roll_close(&recorder->roll);
    wh_scratch_remove(&recorder->flight.store);
    munmap(recorder->troubles, sizeof *recorder->troubles);
    g_free(recorder->session);
    g_clear_pointer(&recorder->folder, wh_folder_free);
    g_free(recorder);
}
