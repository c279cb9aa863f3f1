#include "cli/lttng/session.h"

#include "cli/clock.h"
#include "cli/error.h"
#include "cli/lttng/backstop.h"
#include "cli/lttng/call.h"

#include <lttng/lttng.h>

/* The functions that wh_call runs are a process's last, and free nothing. */

enum {
    /* How much a daemon that dies takes with it. */
    FLUSH_US = G_USEC_PER_SEC,
    /* How often the daemon learns how much has been written. */
    MONITOR_US = G_USEC_PER_SEC / 4,
    ROTATION_POLL_US = 20000,
    STREAM_FILES = 4,
    /* lttng-consumerd 2.13.9 sleeps 200 ms over each process's metadata. */
    PROCESSES_A_SECOND = 4,
};

static struct lttng_domain domain = {.type = LTTNG_DOMAIN_UST, .buf_type = LTTNG_BUFFER_PER_PID};

static int create(const struct wh_session_plan *plan)
{
    struct lttng_session_descriptor *descriptor =
        plan->folder ? lttng_session_descriptor_local_create(plan->name, plan->folder)
                     : lttng_session_descriptor_network_create(plan->name, plan->relay_url, NULL);
    return descriptor ? wh_call_result(lttng_create_session_ext(descriptor)) : -LTTNG_ERR_INVALID;
}

static struct lttng_channel *new_channel(const char *name, uint64_t packet_size, uint64_t packets,
                                         unsigned flush_us)
{
    struct lttng_channel *channel = lttng_channel_create(&domain);
    g_strlcpy(channel->name, name, sizeof channel->name);
    channel->enabled = 1;
    channel->attr.subbuf_size = packet_size;
    channel->attr.num_subbuf = packets;
    channel->attr.switch_timer_interval = flush_us;
    lttng_channel_set_monitor_timer_interval(channel, 0);
    return channel;
}

static int enable_event(struct lttng_handle *handle, const char *name, const char *filter)
{
    struct lttng_event *event = lttng_event_create();
    g_strlcpy(event->name, name, sizeof event->name);
    event->type = LTTNG_EVENT_TRACEPOINT;
    event->loglevel = -1;
    return lttng_enable_event_with_filter(handle, event, WH_CHANNEL, filter);
}

/* From 2.14 the daemon refuses this, and 2.14.2 then hangs when a process ends. */
static int size_metadata(struct lttng_handle *handle)
{
    /* No timer here: one that fires as its process ends deadlocks the daemons (2.13.9). */
    struct lttng_channel *metadata =
        new_channel("metadata", WH_METADATA_PACKET_SIZE, WH_METADATA_PACKETS, 0);
    metadata->attr.overwrite = false;
    return lttng_enable_channel(handle, metadata);
}

static int enable_events(const struct wh_session_plan *plan)
{
    struct lttng_handle *handle = lttng_create_handle(plan->name, &domain);
    struct lttng_channel *events =
        new_channel(WH_CHANNEL, plan->buffers.packet_size, plan->buffers.packets,
                    plan->is_watched ? WH_WATCHED_FLUSH_US : FLUSH_US);
    events->attr.overwrite = false;
    if (plan->stop_at_size)
        lttng_channel_set_monitor_timer_interval(events, MONITOR_US);
    if (plan->stream_size) {
        events->attr.tracefile_size =
            MAX(plan->stream_size / STREAM_FILES, plan->buffers.packet_size);
        events->attr.tracefile_count = STREAM_FILES;
    }
    int result = lttng_enable_channel(handle, events);
    if (result < 0)
        return result;

    result = WH_LTTNG_TAKES_METADATA_SIZES ? size_metadata(handle) : 0;
    if (result < 0)
        return result;
    result = enable_event(handle, "whoheld:*", plan->filter);
    if (result >= 0 && plan->verbatim)
        result = enable_event(handle, "whoheld_verbatim:argument", plan->filter);
    if (result >= 0 && plan->requests)
        result = enable_event(handle, "whoheld_requests:wanted", plan->filter);
    return result;
}

static int get_tracker(const char *name, struct lttng_process_attr_tracker_handle **tracker)
{
    return wh_call_result(lttng_session_get_tracker_handle(
        name, LTTNG_DOMAIN_UST, LTTNG_PROCESS_ATTR_VIRTUAL_PROCESS_ID, tracker));
}

static int track_nobody(const char *name)
{
    struct lttng_process_attr_tracker_handle *tracker = NULL;
    int result = get_tracker(name, &tracker);
    if (result == 0 && lttng_process_attr_tracker_handle_set_tracking_policy(
                           tracker, LTTNG_TRACKING_POLICY_INCLUDE_SET))
        return -LTTNG_ERR_UNK;
    return result;
}

static int start(const void *argument, GString *reply G_GNUC_UNUSED)
{
    const struct wh_session_plan *plan = argument;
    int result = create(plan);
    if (result < 0)
        return result;
    result = enable_events(plan);
    if (result >= 0 && plan->by_pid)
        result = track_nobody(plan->name);
    if (result >= 0)
        result = lttng_start_tracing(plan->name);
    if (result < 0) {
        lttng_destroy_session_no_wait(plan->name);
        return result;
    }
    /* A recording is worth having without them. */
    if (plan->stop_at_size)
        wh_backstop_at_size(plan->name, plan->stop_at_size);
    if (plan->stop_after_s > 0)
        wh_backstop_after(plan->name, plan->stop_after_s);
    return result;
}

bool wh_session_start(const struct wh_session_plan *plan, GError **error)
{
    return wh_call("start recording", start, plan, NULL, error);
}

static unsigned seconds_to_drain(unsigned processes)
{
    return WH_CALL_DEADLINE_S + processes / PROCESSES_A_SECOND;
}

struct ending {
    const char *name;
    bool rotated;
    gint64 drained_by;
};

/* Replies only if the session had been stopped already. */
static int finish(const void *argument, GString *reply)
{
    const struct ending *ending = argument;
    /* The library's own wait polls only five times a second. */
    int stopped = lttng_stop_tracing_no_wait(ending->name);
    if (stopped == -LTTNG_ERR_TRACE_ALREADY_STOPPED) {
        g_string_append(reply, "stopped");
        stopped = 0;
    }
    wh_backstop_remove(ending->name);
    int pending = 0;
    while ((pending = lttng_data_pending(ending->name)) == 1 && wh_ms_until(ending->drained_by) > 0)
        g_usleep(2000);

    /* The daemon takes half a second to confirm, which matters only if it has files to move. */
    struct lttng_destruction_handle *destruction = NULL;
    bool confirm = ending->rotated || pending != 0;
    enum lttng_error_code code =
        lttng_destroy_session_ext(ending->name, confirm ? &destruction : NULL);
    if (code == LTTNG_OK && confirm) {
        code = LTTNG_ERR_UNK;
        lttng_destruction_handle_wait_for_completion(destruction, -1);
        lttng_destruction_handle_get_result(destruction, &code);
    }
    return stopped < 0 ? stopped : wh_call_result(code);
}

bool wh_session_finish(const char *name, bool rotated, unsigned processes, GError **error)
{
    unsigned seconds = seconds_to_drain(processes);
    /* Even a session that will not drain is removed. */
    struct ending ending = {name, rotated, wh_deadline_in(seconds - 3)};
    g_autoptr(GString) reply = g_string_new(NULL);
    return wh_call_within(seconds, "finish the recording", finish, &ending, reply, error) &&
           (!reply->len ||
            wh_fail(error, WH_CLI_FAILED,
                    "the LTTng session was stopped early: by hand, or because it had "
                    "used up the time or the disk space that it had at its start."));
}

struct tracking {
    const char *name;
    const GArray *added, *removed;
};

static int track(const void *argument, GString *reply G_GNUC_UNUSED)
{
    const struct tracking *tracking = argument;
    struct lttng_process_attr_tracker_handle *tracker = NULL;
    int result = get_tracker(tracking->name, &tracker);
    for (guint i = 0; result == 0 && i < tracking->removed->len; i++)
        lttng_process_attr_virtual_process_id_tracker_handle_remove_pid(
            tracker, g_array_index(tracking->removed, pid_t, i));
    for (guint i = 0; result == 0 && i < tracking->added->len; i++) {
        enum lttng_process_attr_tracker_handle_status status =
            lttng_process_attr_virtual_process_id_tracker_handle_add_pid(
                tracker, g_array_index(tracking->added, pid_t, i));
        if (status != LTTNG_PROCESS_ATTR_TRACKER_HANDLE_STATUS_OK &&
            status != LTTNG_PROCESS_ATTR_TRACKER_HANDLE_STATUS_EXISTS)
            result = -LTTNG_ERR_UNK;
    }
    return result;
}

bool wh_session_track(const char *name, const GArray *added, const GArray *removed, GError **error)
{
    struct tracking tracking = {name, added, removed};
    return wh_call("add processes to the recording", track, &tracking, NULL, error);
}

static int rotate(const void *name, GString *reply G_GNUC_UNUSED)
{
    struct lttng_rotation_handle *rotation = NULL;
    int result = lttng_rotate_session(name, NULL, &rotation);
    return result == -LTTNG_ERR_ROTATION_PENDING ? 0 : result;
}

bool wh_session_rotate(const char *name, GError **error)
{
    return wh_call("rotate the trace", rotate, name, NULL, error);
}

static int rotate_and_wait(const void *name, GString *reply G_GNUC_UNUSED)
{
    struct lttng_rotation_handle *rotation = NULL;
    int result = 0;
    while ((result = lttng_rotate_session(name, NULL, &rotation)) == -LTTNG_ERR_ROTATION_PENDING)
        g_usleep(ROTATION_POLL_US);
    enum lttng_rotation_state state = LTTNG_ROTATION_STATE_ONGOING;
    while (result >= 0 && state == LTTNG_ROTATION_STATE_ONGOING) {
        g_usleep(ROTATION_POLL_US);
        if (lttng_rotation_handle_get_state(rotation, &state) != LTTNG_ROTATION_STATUS_OK)
            state = LTTNG_ROTATION_STATE_ERROR;
    }
    /* An "expired" one has been completed, and followed by another. */
    return state == LTTNG_ROTATION_STATE_ERROR ? -LTTNG_ERR_ROTATION_FAIL_CONSUMER : result;
}

bool wh_session_rotate_and_wait(const char *name, unsigned processes, GError **error)
{
    return wh_call_within(2 * seconds_to_drain(processes), "rotate the trace", rotate_and_wait,
                          name, NULL, error);
}
