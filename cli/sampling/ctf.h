/* The schema as CTF 1.8, in the layout that LTTng gives it, so that no daemon is needed. */
#pragma once

#include "analysis/model/ledger/keyframe.h"

#include <glib.h>

/* One stream of one trace. */
typedef struct wh_ctf_stream {
    char *uuid;
    int64_t clock_offset_ns;
    GByteArray *packet; /* its events so far, after room for its header */
    uint64_t packets, begin_ns, end_ns;
} wh_ctf_stream;

void wh_ctf_stream_init(struct wh_ctf_stream *stream, int64_t clock_offset_ns);
void wh_ctf_stream_clear(struct wh_ctf_stream *stream);

/* The text of its `metadata` file, to be freed. */
char *wh_ctf_metadata(const struct wh_ctf_stream *stream);

void wh_ctf_add(struct wh_ctf_stream *stream, const struct wh_envelope *envelope,
                const struct wh_event *event);
/* What was added since the last call, as a packet; NULL if nothing was. */
GBytes *wh_ctf_take_packet(struct wh_ctf_stream *stream);

/* Appends only the event's own fields. */
void wh_ctf_put_fields(GByteArray *bytes, const struct wh_event *event);
