#include "analysis/export/perfetto/states.h"

#include "analysis/model/each.h"
#include "analysis/model/words.h"
#include "analysis/picture/slices.h"

static json_t *slice_args(struct wh_trace_writer *writer, const struct wh_actor *actor,
                          const struct wh_slice *slice)
{
    json_t *args = json_object();
    const struct wh_example *wait = slice->wait ? &slice->wait->example : NULL;
    if (wait) {
        WH_SET(args, "resource", wh_json_text(wait->resource->label));
        WH_SET(args, "op", json_string(wh_op_name(wait->op)));
        if (slice->wait->unfinished)
            WH_SET(args, "unfinished", json_true());
        if (wait->waker)
            WH_SET(args, slice->wait->unfinished ? "waits_for" : "woken_by",
                   wh_json_text(wait->waker->name));
    }
    if (wait && wait->stack) {
        wh_trace_add_stack(writer, args, "stack", wait->stack);
    } else if (slice->sampled_stack) {
        wh_trace_add_stack(writer, args, "stack", slice->sampled_stack);
        WH_SET(args, "sampled", json_true());
    }
    wh_trace_add_native_stack(writer, args, actor,
                              wait && wait->stack ? wait->stack : slice->sampled_stack,
                              slice->mix ? ~0U : 1U << slice->state);
    for (int state = 0; slice->mix && state < WH_STATES; state++) {
        if (slice->mix->time_ns[state])
            WH_SET(args, wh_state_name(state),
                   json_string(wh_percent(wh_mix_share(slice->mix, state)).text));
    }
    return args;
}

static bool ends_within(const struct wh_slice *slice, uint64_t at_ns)
{
    return at_ns > slice->start_ns && at_ns <= slice->end_ns;
}

static uint32_t track_for(GHashTable *track_of, const void *thing)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(track_of, thing));
}

/* The Perfetto UI draws an arrow from one slice's end to another's start, so it leads to `next`. */
static void write_arrow(struct wh_trace_writer *writer, const struct wh_timeline *timeline,
                        GHashTable *track_of, const struct wh_slice *slice,
                        const struct wh_slice *next)
{
    const struct wh_example *wait = &slice->wait->example;
    struct wh_trace_point to =
        wh_trace_after_start(track_for(track_of, wait->actor), next->start_ns, next->end_ns);
    const struct wh_bar *hold = wh_last_hold_of(timeline, slice->wait);
    uint32_t waker_track = slice->wait->unfinished ? 0 : track_for(track_of, wait->waker);
    /* Where the last hold was not recorded, an earlier one is found, and the waker differs. */
    if (hold && (!wait->waker || wait->waker == hold->example.actor)) {
        uint64_t release_ns = wh_example_end(&hold->example);
        if (ends_within(slice, release_ns))
            wh_trace_flow(
                writer, wait->resource->label,
                wh_trace_before_end(track_for(track_of, hold), hold->example.start_ns, release_ns),
                to);
    } else if (waker_track && ends_within(slice, wh_woken_at(wait))) {
        g_autofree char *name = g_strconcat("wakes ", wait->actor->name, NULL);
        json_t *args = json_pack("{so}", "resource", wh_json_text(wait->resource->label));
        wh_trace_add_stack(writer, args, "stack", wait->waker_stack);
        wh_trace_flow(writer, wait->resource->label,
                      wh_trace_instant(writer, waker_track, "wake", name, wh_woken_at(wait), args),
                      to);
    }
}

void wh_perfetto_states(struct wh_trace_writer *writer, const struct wh_timeline *timeline,
                        const struct wh_lane *lane, GHashTable *track_of)
{
    g_autoptr(GArray) slices = wh_slice_lane(lane);
    for (guint i = 0; i < slices->len; i++) {
        const struct wh_slice *slice = &g_array_index(slices, struct wh_slice, i);
        wh_trace_slice(writer, track_for(track_of, lane->actor), "state",
                       slice->mix ? "mix" : wh_state_name(slice->state), slice->start_ns,
                       slice->end_ns, slice_args(writer, lane->actor, slice));
        if (slice->wait && i + 1 < slices->len)
            write_arrow(writer, timeline, track_of, slice, slice + 1);
    }
}
