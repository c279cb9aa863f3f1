/* Gathers many events into one `pack`, each as its difference from the last of its type. */
#pragma once

#include "probes/fields.h"

enum {
    /* LTTng drops an event that is larger than a packet, and the smallest packet is a page. */
    WH_PACK_SIZE = 3584
};

/* Zeroes are an empty one. */
struct wh_pack {
    uint32_t size;
    uint32_t words[WH_PACK_SIZE / 4];
    /* Of a text: where it is in the pack. */
    uint64_t previous[WH_EVENT_TYPES][WH_MOST_FIELDS];
};

bool wh_pack_has_room(const struct wh_pack *pack);
/* Needs room. Returns false for an event that is too long; the pack must then be sent as it is. */
bool wh_pack_add(struct wh_pack *pack, const struct wh_event *event);
struct wh_event wh_pack_event(const struct wh_pack *pack);

/* About what the event takes in a trace by itself. */
size_t wh_event_size(const struct wh_event *event);
