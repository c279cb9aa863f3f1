/* Builds the ledgers from events, in one pass. */
#pragma once

#include "analysis/model/ledger/keyframe.h"
#include "analysis/model/ledger/passage.h"
#include "analysis/model/model.h"

struct wh_builder *wh_builder_new(const struct wh_analysis_options *options);
void wh_builder_free(struct wh_builder *builder);

typedef struct wh_builder wh_builder;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wh_builder, wh_builder_free)

/*
 * For a builder of a block: another, for a block within that. It is told all that the first is, so
 * one reading serves both, and it is freed with the first.
 */
struct wh_builder *wh_builder_add_follower(struct wh_builder *builder, struct wh_window block);

/* Comes before any trace, and keeps the ledgers to a window. */
void wh_builder_bound(struct wh_builder *builder, const struct wh_bounds *bounds);

/*
 * Traces come one after another, oldest first. Where a ring of buffers or files has overwritten a
 * trace's start, `whole_from_ns` is the moment from which every stream is there; else it is 0.
 */
void wh_builder_begin_trace(struct wh_builder *builder, uint64_t whole_from_ns);
/*
 * An event of type WH_EVENT_TYPES is one that this release does not know. Returns false once a
 * process has come into the window with no baseline, so that the trace must be fed from earlier.
 */
bool wh_builder_feed(struct wh_builder *builder, const struct wh_envelope *envelope,
                     const struct wh_event *event);
/*
 * The trace is fed from some moment, or anew from an earlier one: what is known already counts
 * once. `skips` says that it has events before that moment.
 */
void wh_builder_rewind(struct wh_builder *builder, bool skips);
/* Whether this trace has shown a process, and none needs an earlier start. */
bool wh_builder_has_lead(const struct wh_builder *builder);
/* Whether each process of this trace has ended, or been seen after the window. */
bool wh_builder_is_past_window(const struct wh_builder *builder);
/* `discarded` is LTTng's own count of the events that it dropped from the trace. */
void wh_builder_end_trace(struct wh_builder *builder, uint64_t discarded);

/*
 * Comes before any trace. A process that began between these moments, since 1970, should have been
 * recorded from its start.
 */
void wh_builder_cover(struct wh_builder *builder, int64_t began_ns, int64_t ended_ns);

/* Copies its text. */
void wh_builder_notice(struct wh_builder *builder, struct wh_notice notice, bool partial);

/* The name of the C function with this wh_symbol_key(). */
void wh_builder_symbol(struct wh_builder *builder, const char *key, const char *name,
                       bool is_method);

/* Marks the recording as partial, for a reason that the reader found. */
void wh_builder_damage(struct wh_builder *builder, const char *kind, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* They can be read at any time, and are the builder's. */
const struct wh_ledgers *wh_builder_ledgers(const struct wh_builder *builder);
