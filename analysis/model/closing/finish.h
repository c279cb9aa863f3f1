#pragma once

#include "analysis/model/ledger/ledger.h"

/* The recording so far, which shares nothing with the ledgers. Fails if it has no process. */
struct wh_recording *wh_recording_of(const struct wh_ledgers *ledgers, GError **error);
