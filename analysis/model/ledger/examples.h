#pragma once

#include "analysis/model/ledger/ledger.h"

/* Sorts struct wh_kept_example, worst first, and leaves those worth keeping. Returns how many. */
guint wh_examples_prune(GArray *examples);
