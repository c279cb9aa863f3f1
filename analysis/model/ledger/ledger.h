/*
 * What the traces have said so far, added up. It keeps their ids and each process's clock, and a
 * recording is worked out from it without changing it.
 */
#pragma once

#include "analysis/model/each.h"
#include "analysis/model/ledger/kept_requests.h"
#include "analysis/model/ledger/passage.h"
#include "analysis/model/ledger/sums.h"
#include "analysis/model/model.h"

struct wh_laps {
    GArray *list;        /* struct wh_lap, oldest first; NULL while there are none */
    uint64_t longest_ns; /* up to this length, neighbours are joined */
};

struct wh_thread_account {
    struct wh_thread thread;                 /* without its process, mixes and collections */
    struct wh_thread_totals_event *baseline; /* NULL if it began later */
    GArray *mixes;                           /* struct wh_kept_mix; NULL without keep_timeline */
    uint32_t origin, exception_stack;
    struct wh_laps laps;
    uint64_t lap_from_ns; /* where its latest totals began to count */
};

struct wh_role_account {
    struct wh_role_event definition;
    struct wh_role_tally_event sum; /* `started` includes those alive at the baseline */
    uint64_t start_ns, end_ns;      /* the keyframes round its tallies */
};

struct wh_kept_mix {
    uint64_t start_ns, time_ns[WH_STATES];
    uint32_t stack, stack_samples;
};

struct wh_usage_account {
    struct wh_usage_event latest;
    struct wh_usage_event *baseline;
    struct wh_laps laps;
};

struct wh_calls_account {
    uint32_t thread, caller, function;
    struct wh_calls sum; /* without those three */
};

struct wh_syscall_account {
    struct wh_syscall_event longest; /* in general; it is the key too */
    uint64_t count, time_ns, slow_count, slow_ns, first_ns;
};

/* A loop's long callbacks that were mostly at one stack, while it served clients or did not. */
struct wh_callback_account {
    uint64_t count, time_ns, own_ns;
    bool in_demand;
    struct wh_callback_event longest[WH_CALLBACKS_KEPT]; /* in order; the unused last 0 ns */
};

struct wh_loop_account {
    struct wh_loop_event sum; /* without its lists */
    struct wh_histogram deafness;
    GPtrArray *callbacks; /* struct wh_callback_account, as they first came */
    GHashTable *distinct_callbacks;
    struct wh_callback_event open; /* its `open` is false if there is none */
};

struct wh_timer_account {
    struct wh_timer_event definition;
    struct wh_durations *durations; /* NULL until a call has ended */
    GArray *slowest;                /* struct wh_timed_event */
};

/* A struct wh_event, in the room that these types need. */
struct wh_kept_example {
    enum wh_event_type type;
    union {
        struct wh_wait_event wait;
        struct wh_hold_event hold;
        struct wh_stretch_event stretch;
        struct wh_gc_event gc;
        struct wh_sample_event sample;
        struct wh_syscall_event syscall;
        struct wh_service_event service;
    };
};

struct wh_worst {
    GArray *examples; /* struct wh_kept_example, in no order */
    guint kept;       /* how many were left by the last pruning */
};

struct wh_kept_history {
    GArray *examples; /* struct wh_kept_example, as they came */
    struct wh_slices slices;
    GArray *aside;    /* the same, outside the slices, which a slow request may need */
    guint aside_kept; /* how many were left by the last pruning */
};

/* A resource as the trace defines it, before folding. */
struct wh_resource_account {
    struct wh_resource_event definition;
    bool had_other_takers; /* than the `holder_pid` of that */
    struct wh_histogram histograms[WH_COUNT_OF(measure)];
    struct wh_queue_totals queue;
    struct wh_series wait_series;
    struct wh_worst waits, holds;
};

struct wh_kept_open {
    struct wh_open_wait_event event; /* a hold has the fields that it shares with a wait */
    bool loan;
    uint32_t running_stack, keyframes;
};

struct wh_kept_moment {
    uint64_t at_ns;
    GArray *waits, *holds; /* struct wh_kept_open */
    GArray *syscalls;      /* struct wh_syscall_event */
    GArray *survey;        /* struct wh_event: the latest `survey` and its relatives; or NULL */
};

/* One for each process, and another after a pause. */
struct wh_ledger {
    struct wh_ledgers *ledgers;
    uint64_t key;
    uint32_t pid, id;
    int64_t clock_offset_ns;

    uint64_t next_seq, last_emitted_ns;
    uint64_t jumped_from; /* the seq that was due when the previous event jumped, else 0 */
    uint32_t trace;       /* where its latest event came from */
    uint64_t whole_from_ns;
    uint32_t newer_format;
    bool paused; /* its session was stopped and started again, and another ledger goes on */
    uint64_t lost_events, gaps, inconsistent, unknown, orders_dropped;

    struct wh_passage passage;
    bool whole, full, has_baseline;
    uint64_t keyframe_ns; /* when the keyframe that is being applied ended */
    uint64_t previous_keyframe_ns;
    GArray *pending; /* struct wh_event: the body of the keyframe under way */
    struct wh_kept_moment next;
    GHashTable *stills; /* by thread: what a `still` event stands for */
    uint64_t gaps_before_stills;

    struct wh_process_event process;
    const char *tracer;
    uint64_t tracer_cpu_before_ns;
    GPtrArray *argv; /* char */
    enum wh_ending ending;
    enum wh_obstacle obstacle;
    uint64_t missed[WH_COUNT_OF(limit)];
    struct wh_counting counting; /* without its calls */
    struct wh_load load;
    struct wh_cost_series series;
    uint64_t series_keyframe, series_at_ns; /* the latest that any series has, and when it came */

    GHashTable *threads, *resources, *timers; /* by id */
    GHashTable *roles, *tasks; /* by id: struct wh_role_account, and the latest wh_task_event */
    /* By id: the event that first defined it, under whatever id. The sets own these. */
    GHashTable *functions, *frames, *distinct_functions, *distinct_frames;
    GHashTable *usages;
    GPtrArray *calls, *orders; /* struct wh_calls_account and wh_event, as they first came */
    GHashTable *distinct_calls, *distinct_orders;
    GPtrArray *syscalls; /* struct wh_syscall_account, as they first came */
    GHashTable *distinct_syscalls;
    GHashTable *loops; /* by id */
    struct wh_sums *sums;
    struct wh_worst gcs;
    struct wh_kept_history history;
    struct wh_kept_requests requests;
    bool lacks_laps;
    struct wh_dropped_event dropped;
    GArray *timeline, *timed; /* struct wh_kept_example and wh_timed_event, with keep_timeline */
    GPtrArray *moments;       /* struct wh_kept_moment, oldest first */

    GHashTable *shared;    /* struct wh_shared_event, by instance */
    GArray *positions;     /* struct wh_position_event */
    GArray *process_calls; /* struct wh_process_call_event */
    uint64_t shared_dropped, heard_ns;
};

struct wh_given_notice {
    struct wh_notice notice;
    bool partial;
};

/* The name that a C function had where the trace was recorded. */
struct wh_kept_symbol {
    const char *name;
    bool is_method;
};

struct wh_ledgers {
    struct wh_analysis_options options;
    struct wh_bounds bounds;
    GPtrArray *all;                     /* struct wh_ledger */
    GArray *notices;                    /* struct wh_given_notice, from the reader */
    uint64_t events, lost_events;       /* the latter beyond each ledger's own */
    uint64_t laps;                      /* how many are kept */
    uint64_t late_starts, most_late_ns; /* processes that ran before they were taken in */
    GHashTable *symbols;                /* struct wh_kept_symbol, by wh_symbol_key() */
    GStringChunk *strings;
};

struct wh_ledger *wh_ledger_new(struct wh_ledgers *ledgers);
void wh_ledger_free(void *ledger);
void wh_loop_account_free(void *account);
/* The callback's time, without any part before the recording. */
uint64_t wh_time_in_recording(const struct wh_ledger *ledger, const struct wh_loop_account *loop,
                              const struct wh_callback_event *callback);
/* Since 1970; INT64_MAX if it has no figures. */
int64_t wh_ledger_start(const struct wh_ledger *ledger);

/* A copy of the text, which lasts as long as the ledgers. Equal texts are one pointer. */
const char *wh_keep_text(struct wh_ledgers *ledgers, const char *text);
void wh_keep_texts(struct wh_ledgers *ledgers, struct wh_event *event);
/* Has an event own its lists, and frees those. */
void wh_copy_lists(struct wh_event *event);
void wh_free_lists(void *event);

/* For sets of struct wh_syscall_event with kept addresses, whatever their times. */
guint wh_syscall_hash(const void *event);
gboolean wh_syscall_equal(const void *first, const void *second);
struct wh_syscall_event wh_syscall_in_general(struct wh_syscall_event event);

enum {
    WH_SUM_HAND_OFF = WH_EVENT_TYPES /* a `wait_tally` is added up once more, with its waker */
};

/* Hand-offs grow with the square of the actors, so in a crowd all waiters count as one. */
static inline bool wh_is_crowded(const struct wh_ledger *ledger)
{
    return wh_sums_count(ledger->sums) > 1 << 15;
}

static inline void *wh_by_id(GHashTable *map, uint32_t id)
{
    return id ? g_hash_table_lookup(map, GUINT_TO_POINTER(id)) : NULL;
}

static inline void *wh_add_by_id(GHashTable *map, uint32_t id, void *value)
{
    g_hash_table_insert(map, GUINT_TO_POINTER(id), value);
    return value;
}
