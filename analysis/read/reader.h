/* Reads CTF traces into a builder. */
#pragma once

#include "analysis/model/ledger/builder.h"

/* Feeds every trace under `folders`, oldest first. Damage is no error: the builder is told. */
bool wh_read_traces(const char *const *folders, const struct wh_window *window,
                    struct wh_builder *builder, GError **error);
