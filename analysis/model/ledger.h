/* The model's working state for one process, and the steps that fill it and close it. */
#pragma once

#include "analysis/model/builder.h"
#include "analysis/model/each.h"
#include "analysis/model/sums.h"

/* A resource as the trace defines it, before folding. */
struct wh_resource_family {
    struct wh_resource resource;
    struct wh_resource *folded;
    guint waits_kept, holds_kept; /* how many worst spans were left by the last pruning */
};

/* Until the ledger is closed, moments are on the host's clock and resources are families. */
struct wh_ledger {
    struct wh_process process; /* first, so that a process leads to its ledger */
    uint64_t key;
    int64_t clock_offset_ns;
    uint32_t forked_from;
    uint64_t tracer_cpu_before_ns;

    uint64_t next_seq, last_emitted_ns;
    uint64_t jumped_from; /* the seq that was due when the previous event jumped, else 0 */
    uint32_t trace;       /* where its latest event came from */
    uint64_t whole_from_ns;
    uint32_t newer_format;
    bool paused; /* its session was stopped and started again, and another ledger goes on */
    uint64_t gaps, inconsistent, unknown, orders_dropped;

    bool whole, full, has_baseline;
    uint64_t keyframe_ns; /* when the keyframe that is being applied ended */
    GArray *pending;      /* struct wh_event: the body of the keyframe under way */

    GHashTable *threads, *functions, *stacks, *families, *timers; /* by id */
    GHashTable *distinct_functions, *distinct_frames;             /* sets, which own them */
    GHashTable *usages, *orders, *calls;
    GHashTable *stills; /* by thread: what a `still` event stands for */
    uint64_t gaps_before_stills;
    struct wh_sums *sums; /* of waits, blames and samples; NULL once closed */
    guint gcs_kept;
    struct wh_snapshot *next_snapshot;
};

static inline struct wh_resource_family *wh_family_of(struct wh_resource *resource)
{
    return (struct wh_resource_family *)resource;
}

static inline struct wh_resource *wh_folded(struct wh_resource *resource)
{
    return resource ? wh_family_of(resource)->folded : NULL;
}

/* ledger.c */
struct wh_ledger *wh_ledger_new(struct wh_recording *recording, const struct wh_envelope *envelope);
void wh_ledger_free(void *ledger);
const char *wh_intern(struct wh_recording *recording, const char *text);

/* definitions.c. Look-ups give NULL for id 0, and but for threads for what was never defined. */
GHashTable *wh_function_set_new(void);
GHashTable *wh_frame_set_new(void);
bool wh_define(struct wh_ledger *ledger, const struct wh_event *event); /* false if it is none */
struct wh_resource *wh_resource_by_id(struct wh_ledger *ledger, uint32_t id);
const struct wh_function *wh_function_by_id(struct wh_ledger *ledger, uint32_t id);
const struct wh_stack *wh_stack_by_id(struct wh_ledger *ledger, uint32_t id);

/* keyframe.c */
void wh_keyframe_take(struct wh_ledger *ledger, const struct wh_envelope *envelope,
                      const struct wh_event *event);
void wh_keyframe_discard(struct wh_ledger *ledger);

typedef void wh_take(struct wh_ledger *ledger, const struct wh_event *event);

/* pack.c: gives each event to `take`. Returns false if the rest of them are damaged. */
bool wh_unpack(struct wh_ledger *ledger, const struct wh_pack_event *pack, wh_take *take);

/* still.c */
GHashTable *wh_still_table_new(void);
/* Before the pending events are applied. Returns whether they tell of every thread. */
bool wh_stills_prepare(struct wh_ledger *ledger);
void wh_still_take(struct wh_ledger *ledger, const struct wh_still_event *still, wh_take *take);

/* thread.c */
GHashTable *wh_thread_table_new(void);
struct wh_thread *wh_thread_by_id(struct wh_ledger *ledger, uint32_t id);
void wh_thread_take_totals(struct wh_ledger *ledger, const struct wh_thread_totals_event *totals);
void wh_threads_close(struct wh_ledger *ledger);
void wh_threads_name(struct wh_ledger *ledger); /* those without a name, once no more can appear */

/* usage.c */
GHashTable *wh_usage_table_new(void);
void wh_usage_take(struct wh_ledger *ledger, const struct wh_usage_event *event);
void wh_usages_close(struct wh_ledger *ledger);

/* tally.c */
void wh_tally_take(struct wh_ledger *ledger, const struct wh_event *event, uint64_t at_ns);
void wh_tallies_close(struct wh_ledger *ledger);

/* tally_table.c */
GHashTable *wh_tally_table_new(GDestroyNotify free_tally);
void wh_tally_add(GHashTable *table, const struct wh_tally *tally);
int wh_tally_compare(const void *a, const void *b); /* for a GPtrArray, longest first */

/* calls.c */
GHashTable *wh_calls_table_new(void);
void wh_call_cost_take(struct wh_ledger *ledger, const struct wh_call_cost_event *event);
void wh_calls_take(struct wh_ledger *ledger, const struct wh_call_tally_event *event);

/* span.c */
void wh_span_take(struct wh_ledger *ledger, const struct wh_event *event);
void wh_spans_close(struct wh_ledger *ledger);

/* timer.c and timer_merge.c */
void wh_timer_define(struct wh_ledger *ledger, const struct wh_timer_event *event);
void wh_timer_take(struct wh_ledger *ledger, const struct wh_event *event);
void wh_timers_fold(struct wh_ledger *ledger);        /* while its families still exist */
void wh_timers_close(struct wh_recording *recording); /* once its ledgers are closed */
void wh_timer_free(void *timer);

/* lock_order.c */
GHashTable *wh_order_table_new(void);
void wh_order_take(struct wh_ledger *ledger, const struct wh_lock_order_event *event);
void wh_orders_close(struct wh_ledger *ledger);

/* snapshot.c */
void wh_snapshot_take(struct wh_ledger *ledger, const struct wh_event *event);
void wh_snapshot_commit(struct wh_ledger *ledger, uint64_t at_ns);
void wh_snapshots_close(struct wh_ledger *ledger);
void wh_snapshot_free(void *snapshot);

/* fold.c */
void wh_fold_families(struct wh_ledger *ledger);

/* resource.c */
void wh_resource_init(struct wh_resource *resource, struct wh_process *process);
void wh_resource_free(void *resource);
void wh_resources_close(struct wh_ledger *ledger);
int wh_resource_compare(const void *a, const void *b); /* for a GPtrArray, worst first */

/* blame.c */
void wh_blame_close(struct wh_ledger *ledger);
GHashTable *wh_blockage_table_new(void);               /* a set, by resource, holder and waiter */
int wh_blockage_compare(const void *a, const void *b); /* for a GPtrArray, longest first */

/* symbols.c: names the native functions of these ledgers. */
void wh_resolve_symbols(GPtrArray *ledgers);

/* moments.c: counts the process's moments from `epoch_ns`, since 1970. */
void wh_rebase_moments(struct wh_ledger *ledger, int64_t epoch_ns);

/* notices.c */
void wh_notice_add(struct wh_recording *recording, struct wh_notice notice, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
void wh_notices_of_process(struct wh_ledger *ledger);

/* finish.c: moves the ledgers into the recording's processes. */
bool wh_finish_recording(struct wh_recording *recording, GPtrArray *ledgers, GError **error);
