/* The names of a trace's C functions, kept beside it so that it needs no library elsewhere. */
#pragma once

#include "analysis/model/ledger/builder.h"

/* A failure costs only that: names are then looked up in the libraries. */
void wh_kept_symbols_write(const struct wh_recording *recording, const char *folder);
void wh_kept_symbols_read(const char *const *folders, struct wh_builder *builder);
