/* What a recording must say because it is only a window. */
#pragma once

#include "analysis/model/ledger/ledger.h"

/* Whether the process has a part in the window. Adds a notice if it lived then, and has none. */
bool wh_window_admits(struct wh_recording *recording, const struct wh_ledger *ledger);

/* Whether the recording went on after the window, and no process was cut short in it. */
bool wh_window_ends_soundly(const struct wh_ledgers *ledgers);
bool wh_is_about_the_end(const struct wh_notice *notice);

/* False, with the reason, if a window was asked for in which no time is known to have passed. */
bool wh_window_check(const struct wh_ledgers *ledgers, GError **error);
