/*
 * A keyframe's body is held back until it ends, so that all figures refer to one moment even when
 * the trace stops in the middle of one. A keyframe with holes still gives its totals and tallies,
 * each of which is true by itself, but no list of what is open.
 */
#include "analysis/model/ledger/keyframe.h"

#include "analysis/model/ledger/take.h"

static void apply_event(struct wh_ledger *ledger, const struct wh_event *event)
{
    switch (event->type) {
    case WH_EVENT_still:
        wh_still_take(ledger, &event->still, apply_event);
        break;
    case WH_EVENT_thread_totals:
        wh_thread_totals_take(ledger, &event->thread_totals);
        break;
    case WH_EVENT_usage:
        wh_usage_take(ledger, &event->usage);
        break;
    case WH_EVENT_role_tally:
        wh_role_tally_take(ledger, &event->role_tally);
        break;
    case WH_EVENT_task:
        wh_task_take(ledger, &event->task);
        break;
    case WH_EVENT_open_wait:
    case WH_EVENT_open_hold:
        if (ledger->whole)
            wh_open_take(ledger, event);
        break;
    case WH_EVENT_position:
        g_array_append_val(ledger->positions, event->position);
        break;
    case WH_EVENT_syscall:
        wh_syscall_take(ledger, &event->syscall);
        break;
    case WH_EVENT_lock_order:
        /* Repeats are left out, so one that came with the baseline will not come again. */
        if (ledger->passage.place == WH_IN_WINDOW)
            wh_order_take(ledger, event);
        break;
    case WH_EVENT_request:
    case WH_EVENT_request_tally:
    case WH_EVENT_service:
        if (ledger->has_baseline)
            wh_request_take(ledger, event);
        break;
    case WH_EVENT_timed:
        if (ledger->has_baseline)
            wh_timed_take(ledger, &event->timed);
        break;
    case WH_EVENT_wait:
    case WH_EVENT_hold:
    case WH_EVENT_stretch:
    case WH_EVENT_gc:
        if (ledger->has_baseline)
            wh_example_take(ledger, event);
        break;
    default:
        if (!wh_family_take(ledger, event) && ledger->has_baseline)
            wh_tally_take(ledger, event);
    }
}

static void apply(struct wh_ledger *ledger, uint64_t at_ns)
{
    if (ledger->passage.anchored || (ledger->whole && ledger->full)) {
        ledger->keyframe_ns = at_ns;
        ledger->whole = wh_stills_prepare(ledger);
        WH_EACH_IN (struct wh_event, event, ledger->pending)
            apply_event(ledger, event);
        if (ledger->pending->len)
            ledger->previous_keyframe_ns = at_ns;
        if (ledger->whole)
            wh_moment_commit(ledger);
        wh_edges_note_keyframe(ledger);
    }
    g_array_set_size(ledger->pending, 0);
    ledger->whole = false;
}

static void begin(struct wh_ledger *ledger, const struct wh_envelope *envelope,
                  const struct wh_keyframe_event *keyframe)
{
    ledger->whole = false;
    /* What is left of one whose end was lost. */
    apply(ledger, envelope->emitted_ns - keyframe->daemon_lead_ns);
    wh_edges_cross(ledger,
                   (int64_t)MIN(envelope->emitted_ns, INT64_MAX / 2) + envelope->clock_offset_ns);
    if (ledger->passage.place == WH_AFTER_WINDOW)
        return;
    if (keyframe->format > WH_FORMAT_VERSION) {
        if (ledger->passage.anchored)
            ledger->inconsistent++;
        else
            ledger->newer_format = keyframe->format;
        return;
    }
    ledger->newer_format = 0;
    ledger->heard_ns = keyframe->time_ns;
    ledger->whole = true;
    ledger->full = keyframe->full;
    if (ledger->passage.anchored)
        return;
    ledger->tracer = wh_keep_text(ledger->ledgers, envelope->tracer);
    ledger->clock_offset_ns = envelope->clock_offset_ns + CLAMP((int64_t)keyframe->daemon_lead_ns,
                                                                INT64_MIN / 4, INT64_MAX / 4);
}

static void end(struct wh_ledger *ledger, const struct wh_keyframe_end_event *event)
{
    apply(ledger, event->time_ns);
    ledger->ending = event->reason == WH_REASON_EXIT   ? WH_ENDING_EXIT
                     : event->reason == WH_REASON_EXEC ? WH_ENDING_EXEC
                                                       : WH_ENDING_UNSEEN;
    ledger->obstacle = event->obstacle;
}

static void take_body(struct wh_ledger *ledger, const struct wh_event *event)
{
    if (event->type == WH_EVENT_TYPES) {
        ledger->unknown++;
    } else if (!wh_define(ledger, event)) {
        GArray *pending = g_array_append_vals(ledger->pending, event, 1);
        struct wh_event *kept = &g_array_index(pending, struct wh_event, pending->len - 1);
        wh_copy_lists(kept);
        wh_keep_texts(ledger->ledgers, kept);
    }
}

static void take_packed(struct wh_ledger *ledger, const struct wh_event *event)
{
    ledger->ledgers->events += ledger->passage.place == WH_IN_WINDOW;
    take_body(ledger, event);
}

void wh_keyframe_take(struct wh_ledger *ledger, const struct wh_envelope *envelope,
                      const struct wh_event *event)
{
    if (event->type == WH_EVENT_keyframe) {
        begin(ledger, envelope, &event->keyframe);
    } else if (ledger->newer_format) {
        return;
    } else if (event->type == WH_EVENT_keyframe_end) {
        end(ledger, &event->keyframe_end);
    } else if (event->type != WH_EVENT_pack) {
        take_body(ledger, event);
    } else if (!wh_unpack(ledger, &event->pack, take_packed)) {
        ledger->inconsistent++;
        ledger->whole = false;
    }
}
