/* Turns babeltrace2's events into whoheld's. */
#pragma once

#include "analysis/model/ledger/builder.h"

#include <babeltrace2/babeltrace.h>

/* It remembers event classes, so it must not outlive their graph. */
struct wh_decoder *wh_decoder_new(void);
void wh_decoder_free(struct wh_decoder *decoder);

/* False for another provider's event. Text and lists last until the next call. */
bool wh_decode(struct wh_decoder *decoder, const bt_event *source, struct wh_envelope *envelope,
               struct wh_event *event);
