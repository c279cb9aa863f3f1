/*
 * A keyframe belongs to the window in which it begins, so adjoining windows share an edge. Each
 * keyframe before the window serves as the baseline in turn, and those after it are passed over.
 */
#include "analysis/model/ledger/take.h"

static enum wh_place place_of(const struct wh_bounds *bounds, int64_t at_ns)
{
    return at_ns <= bounds->from_ns ? WH_BEFORE_WINDOW
           : at_ns <= bounds->to_ns ? WH_IN_WINDOW
                                    : WH_AFTER_WINDOW;
}

void wh_edges_cross(struct wh_ledger *ledger, int64_t at_ns)
{
    struct wh_passage *passage = &ledger->passage;
    enum wh_place place = place_of(&ledger->ledgers->bounds, at_ns);
    passage->place = MAX(passage->place, place);
    if (passage->place == WH_AFTER_WINDOW) {
        /* It goes on, so its exec failed or the tracer started again. */
        ledger->ending = WH_ENDING_UNSEEN;
        ledger->obstacle = WH_OBSTACLE_NONE;
        return;
    }
    passage->began_in_time = true;
    if (passage->place == WH_IN_WINDOW && !passage->entered) {
        passage->entered = true;
        ledger->has_baseline = passage->anchored;
        /* The last tells how long what is open has stood. */
        if (ledger->moments->len > 1)
            g_ptr_array_remove_range(ledger->moments, 0, ledger->moments->len - 1);
    }
}

void wh_edges_note_keyframe(struct wh_ledger *ledger)
{
    struct wh_passage *passage = &ledger->passage;
    passage->anchored = true;
    if (passage->place == WH_BEFORE_WINDOW) {
        /* A full keyframe makes good what was lost before it. */
        if (ledger->whole && ledger->full)
            ledger->lost_events = ledger->gaps = ledger->gaps_before_stills = ledger->inconsistent =
                ledger->unknown = 0;
    } else if (ledger->whole || ledger->pending->len) {
        passage->applied = true;
        passage->advanced |= ledger->has_baseline;
        ledger->has_baseline = true;
    }
}
