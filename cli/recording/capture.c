#include "cli/recording/capture.h"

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

static bool is_in_memory(const struct wh_capture *capture)
{
    return capture->settings->flight_recorder || capture->settings->is_for_top;
}

bool wh_capture_is_on(const struct wh_capture *capture)
{
    return !capture->troubles->ended && !*capture->troubles->cut_off;
}

void wh_capture_cut_off(struct wh_capture *capture, const GError *error)
{
    struct wh_troubles *troubles = capture->troubles;
    troubles->daemon_hung |= error->code == WH_CLI_NO_ANSWER;
    /* A keeper may find that the session was never made, or that another whoheld removed it. */
    if (*troubles->cut_off || troubles->whoheld_killed)
        return;
    wh_say("%s The recording is incomplete.", error->message);
    g_strlcpy(troubles->cut_off, error->message, sizeof troubles->cut_off);
}

static void save_troubles(struct wh_capture *capture)
{
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-*): it is a copy, byte for byte
    if (!capture->ctf || memcmp(&capture->saved, capture->troubles, sizeof capture->saved) == 0)
        return;
    memcpy(&capture->saved, capture->troubles, sizeof capture->saved);
    wh_troubles_save(capture->troubles, capture->ctf, !is_in_memory(capture));
}

/* `stopped` is as for wh_roll_call. */
static void call_roll(struct wh_capture *capture, gint64 stopped)
{
    gint64 start = g_get_monotonic_time();
    wh_roll_call(&capture->roll, capture->ctf, stopped, &capture->troubles->absences);
    gint64 now = g_get_monotonic_time();
    capture->next_roll_call = now + MAX(ROLL_CALL_US, (now - start) * ROLL_CALL_SHARE);
}

static void finish(struct wh_capture *capture)
{
    struct wh_troubles *troubles = capture->troubles;
    const char *ctf = capture->ctf;
    g_clear_pointer(&capture->trigger, wh_trigger_free);
    gint64 stopped = g_get_real_time();
    g_autoptr(GPtrArray) processes = ctf ? wh_pieces_list_open(ctf) : g_ptr_array_new();
    if (capture->folder)
        wh_folder_give_up_reserve(capture->folder);
    g_autoptr(GError) error = NULL;
    if (!wh_session_finish(capture->session, capture->cap || is_in_memory(capture), processes->len,
                           &error))
        wh_capture_cut_off(capture, error);
    troubles->ended = stopped;

    call_roll(capture, stopped);
    wh_roll_close(&capture->roll);
    if (ctf)
        wh_pieces_remove_strangers(ctf, false);
    if (capture->cap)
        troubles->deleted_chunks += wh_disk_cap_trim(ctf, capture->cap, stopped);
    save_troubles(capture);
}

/* LTTng tells nobody when it runs out of room. */
static void watch_space(struct wh_capture *capture)
{
    struct wh_troubles *troubles = capture->troubles;
    troubles->shm_ran_out |= wh_free_space(WH_SHM) < capture->buffers.process_size;
    g_autoptr(GError) error = NULL;
    if (is_in_memory(capture) && !wh_flight_can_go_on(&error)) {
        wh_capture_cut_off(capture, error);
    } else if (capture->folder && wh_folder_is_low(capture->folder)) {
        wh_say("the disk of %s is getting full, so the recording ends here. Free some space, "
               "choose another with -o, or use --max-size.",
               capture->folder->path);
        troubles->disk_ran_low = true;
    }
}

static void watch_daemon(struct wh_capture *capture)
{
    if (*capture->troubles->cut_off || wh_ms_until(capture->next_daemon_check) > 0)
        return;
    capture->next_daemon_check = wh_deadline_in(DAEMON_CHECK_S);
    capture->troubles->daemon_lacks_descriptors |= wh_daemon_lacks_descriptors();
    g_autoptr(GError) error = NULL;
    if (!wh_daemon_check(&error))
        wh_capture_cut_off(capture, error);
}

static void keep_within_bounds(struct wh_capture *capture)
{
    struct wh_troubles *troubles = capture->troubles;
    const char *ctf = capture->ctf;
    bool in_memory = is_in_memory(capture);
    gint64 archived = wh_pieces_last_archived(ctf);
    if (archived != capture->last_archived ||
        (in_memory && wh_flight_is_too_large(&capture->flight))) {
        capture->last_archived = archived;
        call_roll(capture, 0);
        wh_pieces_remove_strangers(ctf, true);
        if (in_memory)
            troubles->forgotten += wh_flight_trim(&capture->flight);
    }
    if (!in_memory)
        troubles->deleted_chunks +=
            wh_disk_cap_trim(ctf, wh_disk_cap_for_archives(capture->cap), g_get_real_time());

    if (!(in_memory ? wh_flight_wants_rotation(&capture->flight)
                    : wh_disk_cap_wants_rotation(ctf, capture->cap)))
        return;
    g_autoptr(GError) error = NULL;
    if (!wh_session_rotate(capture->session, &error))
        wh_capture_cut_off(capture, error);
}

void wh_capture_tend(struct wh_capture *capture)
{
    if (capture->troubles->ended)
        return;
    watch_space(capture);
    watch_daemon(capture);
    /* Unwatched, what is left of a session that failed could go on writing. */
    if (capture->troubles->disk_ran_low ||
        (*capture->troubles->cut_off && !capture->troubles->daemon_hung)) {
        finish(capture);
        return;
    }
    if (wh_ms_until(capture->next_roll_call) == 0)
        call_roll(capture, 0);
    if (wh_capture_is_on(capture) && (capture->cap || is_in_memory(capture)))
        keep_within_bounds(capture);
    save_troubles(capture);
    if (wh_capture_is_on(capture) && capture->trigger)
        wh_trigger_tend(capture->trigger);
}

static void write_out(struct wh_capture *capture)
{
    g_autoptr(GError) error = NULL;
    /* What it holds is about to go, so any folder is better than none. */
    const char *choices[] = {capture->settings->output, NULL};
    for (size_t i = !choices[0]; i < G_N_ELEMENTS(choices) && !capture->folder; i++) {
        g_autoptr(wh_folder) folder = wh_folder_claim(choices[i], &error);
        if (folder && wh_flight_write_out(capture->ctf, false, folder, &error)) {
            capture->folder = g_steal_pointer(&folder);
            continue;
        }
        if (folder)
            wh_folder_discard(folder);
        wh_say("%s", error->message);
        g_clear_error(&error);
    }
    capture->ctf = NULL;
    wh_scratch_remove(&capture->flight.store);
}

void wh_capture_stop(struct wh_capture *capture)
{
    if (!capture->troubles->ended) {
        watch_space(capture);
        capture->next_daemon_check = 0;
        watch_daemon(capture);
        finish(capture);
    }
    if (capture->settings->flight_recorder)
        write_out(capture);
    wh_keeper_dismiss(&capture->keeper);
}

static void take_over(void *argument)
{
    struct wh_capture *capture = argument;
    capture->troubles->whoheld_killed = !capture->troubles->ended;
    wh_capture_stop(capture);
    wh_roll_close(&capture->roll);
    wh_scratch_remove(&capture->flight.store);
    if (capture->folder)
        wh_say("killed, so the recording has ended. The trace is in %s", capture->folder->path);
}

/* Checks the folder even for a flight recorder, which claims it again when it has a use for it. */
static bool choose_place(struct wh_capture *capture, GError **error)
{
    const struct wh_settings *settings = capture->settings;
    if (settings->relay_url)
        return true;
    if (settings->is_for_top) {
        bool started = wh_flight_start_for_top(&capture->flight, error);
        capture->ctf = capture->flight.store.path;
        return started;
    }
    capture->folder = wh_folder_claim(settings->output, error);
    if (!capture->folder)
        return false;
    if (is_in_memory(capture)) {
        wh_folder_discard(capture->folder);
        g_clear_pointer(&capture->folder, wh_folder_free);
        bool started = wh_flight_start(&capture->flight, capture->session, settings->max_size,
                                       capture->buffers.process_size, error);
        capture->ctf = capture->flight.store.path;
        return started;
    }
    if (wh_folder_is_low(capture->folder))
        return wh_fail(error, WH_CLI_NO_SPACE,
                       "the disk of %s is full. Free some space, or choose another with -o.",
                       capture->folder->path);
    capture->ctf = capture->folder->ctf;
    capture->cap = MIN(settings->max_size, wh_disk_cap_most(wh_folder_room(capture->folder)));
    if (capture->cap < settings->max_size) {
        g_autofree char *size = g_format_size_full(capture->cap, G_FORMAT_SIZE_IEC_UNITS);
        wh_say("the disk of %s can spare less than --max-size, so the newest %s are kept.",
               capture->folder->path, size);
    }
    return true;
}

static bool start_session(struct wh_capture *capture, GError **error)
{
    const struct wh_settings *settings = capture->settings;
    g_autofree char *filter = g_strdup_printf("run == %" G_GUINT64_FORMAT, capture->run);
    bool is_unbounded = !capture->cap && !is_in_memory(capture);
    struct wh_session_plan plan = {
        .name = capture->session,
        .folder = capture->ctf,
        .relay_url = settings->relay_url,
        .filter = settings->pid ? NULL : filter,
        .by_pid = settings->pid != 0,
        .verbatim = settings->verbatim,
        .requests = settings->requests,
        .is_watched = settings->is_for_top || wh_trigger_is_wanted(&settings->trigger),
        /* Rotation keeps to the bounds. This is for when nobody is left to rotate. */
        .stream_size = is_in_memory(capture) ? capture->flight.ended : capture->cap,
        .stop_at_size = is_unbounded && capture->folder ? wh_folder_most(capture->folder) : 0,
        .stop_after_s = is_unbounded && settings->seconds > 0 ? settings->seconds + OVERTIME_S : 0,
        .buffers = capture->buffers,
    };
    capture->troubles->daemon_is_slow = wh_daemon_pauses_for_each_process();
    capture->troubles->began = g_get_real_time();
    save_troubles(capture);
    wh_keeper_start(&capture->keeper, take_over, capture);
    int turn = wh_daemon_take_turn();
    bool started = wh_session_start(&plan, error);
    if (started && plan.folder)
        wh_keep_spare_metadata(&plan, settings->pid);
    close(turn);
    return started;
}

struct wh_capture *wh_capture_start(const struct wh_settings *settings, pid_t root, GError **error)
{
    void *shared = mmap(NULL, sizeof(struct wh_troubles), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) {
        g_set_error(error, WH_CLI_ERROR, WH_CLI_FAILED, "out of memory.");
        return NULL;
    }
    g_autoptr(wh_capture) capture = g_new(struct wh_capture, 1);
    *capture = (struct wh_capture){
        .settings = settings,
        .run = ((guint64)g_random_int() << 31 ^ g_random_int()) | 1,
        .session = wh_roster_new_name(root),
        .troubles = shared,
        .next_daemon_check = wh_deadline_in(DAEMON_CHECK_S),
    };
    if (wh_daemon_remark())
        wh_say("%s", wh_daemon_remark());
    bool in_memory = is_in_memory(capture);
    if (!wh_buffers_choose(&capture->buffers, in_memory, in_memory ? settings->max_size / 2 : 0,
                           error) ||
        !choose_place(capture, error) ||
        !wh_roll_open(&capture->roll, capture->run, settings->pid ? root : 0, error) ||
        !start_session(capture, error)) {
        if (capture->folder)
            wh_folder_discard(capture->folder);
        return NULL;
    }
    /* For the notices and each process's own metadata, which are written last. */
    if (capture->folder)
        wh_folder_reserve_space(capture->folder);
    if (wh_trigger_is_wanted(&settings->trigger))
        capture->trigger =
            wh_trigger_new(&settings->trigger, capture->session, capture->ctf, settings->output);
    if (settings->flight_recorder)
        wh_say("flight recorder on. To write out the last seconds: whoheld snapshot --pid %d",
               root);
    return g_steal_pointer(&capture);
}

void wh_capture_cancel(struct wh_capture *capture)
{
    wh_session_finish(capture->session, false, 0, NULL);
    if (capture->folder)
        wh_folder_discard(capture->folder);
}

void wh_capture_free(struct wh_capture *capture)
{
    g_clear_pointer(&capture->trigger, wh_trigger_free);
    wh_keeper_dismiss(&capture->keeper);
    wh_roll_close(&capture->roll);
    wh_scratch_remove(&capture->flight.store);
    munmap(capture->troubles, sizeof *capture->troubles);
    g_free(capture->session);
    g_clear_pointer(&capture->folder, wh_folder_free);
    g_free(capture);
}
