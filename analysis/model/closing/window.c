#include "analysis/model/closing/window.h"

#include "analysis/error.h"

bool wh_window_admits(struct wh_recording *recording, const struct wh_ledger *ledger)
{
    const struct wh_passage *passage = &ledger->passage;
    if (!recording->options.window.given || passage->applied ||
        (passage->entered && !passage->anchored))
        return true;
    if (passage->began_in_time && passage->place == WH_AFTER_WINDOW)
        wh_notice_add(recording, (struct wh_notice){.kind = "no_keyframe", .count = 1},
                      "Process %u is left out: it was stopped or very busy, and has no keyframe in "
                      "the window. Its time counts in the window that has its next one.",
                      ledger->pid);
    return false;
}

bool wh_window_ends_soundly(const struct wh_ledgers *ledgers)
{
    bool goes_on = false;
    WH_EACH (const struct wh_ledger, ledger, ledgers->all) {
        if (ledger->passage.place == WH_AFTER_WINDOW)
            goes_on = true;
        else if (ledger->passage.entered && ledger->ending == WH_ENDING_UNSEEN && !ledger->paused)
            return false;
    }
    return goes_on;
}

bool wh_is_about_the_end(const struct wh_notice *notice)
{
    return g_strv_contains(
        (const char *[]){"cut_off", "recorder_killed", "killed", "unfinished", NULL}, notice->kind);
}

bool wh_window_check(const struct wh_ledgers *ledgers, GError **error)
{
    const struct wh_window *window = &ledgers->options.window;
    const struct wh_bounds *bounds = &ledgers->bounds;
    /* Traces that have nothing to report have better reasons. */
    if (!window->given || bounds->zero_ns == INT64_MAX)
        return true;
    WH_EACH (const struct wh_ledger, ledger, ledgers->all) {
        if (ledger->passage.advanced)
            return true;
    }
    if (window->is_block) {
        g_set_error(error, WH_ANALYSIS_ERROR, WH_ANALYSIS_NO_MATCH,
                    "nothing of the block is in the trace.");
        return false;
    }
    g_autofree char *words = wh_window_in_words(window->from_ns, window->to_ns);
    struct wh_phrase length = wh_seconds((uint64_t)MAX(bounds->end_ns - bounds->zero_ns, 0));
    if (bounds->from_ns >= bounds->end_ns)
        g_set_error(error, WH_ANALYSIS_ERROR, WH_ANALYSIS_NO_MATCH,
                    "the window %s is outside the recording, which lasts at most %s s. --from and "
                    "--to count seconds from its start.",
                    words, length.text);
    else
        g_set_error(error, WH_ANALYSIS_ERROR, WH_ANALYSIS_NO_MATCH,
                    "the window %s holds no keyframe to report on: it is too short, or no process "
                    "was recorded then. Keyframes come 0.1 s to 2 s apart, and the recording lasts "
                    "at most %s s. Widen the window.",
                    words, length.text);
    return false;
}
