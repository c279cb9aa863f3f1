/* The steps that enter events in a ledger. */
#pragma once

#include "analysis/model/ledger/ledger.h"

typedef void wh_take(struct wh_ledger *ledger, const struct wh_event *event);

/* pack.c: gives each event to `take`. Returns false if the rest of them are damaged. */
bool wh_unpack(struct wh_ledger *ledger, const struct wh_pack_event *pack, wh_take *take);

/* edges.c: as a keyframe begins, `at_ns` since 1970; and when its body has been applied. */
void wh_edges_cross(struct wh_ledger *ledger, int64_t at_ns);
void wh_edges_note_keyframe(struct wh_ledger *ledger);

/* still.c: before the pending events are applied. Returns whether they tell of every thread. */
bool wh_stills_prepare(struct wh_ledger *ledger);
void wh_still_take(struct wh_ledger *ledger, const struct wh_still_event *still, wh_take *take);

/* definitions.c */
bool wh_define(struct wh_ledger *ledger, const struct wh_event *event); /* false if it is none */
struct wh_thread_account *wh_account_of(struct wh_ledger *ledger, uint32_t thread);
/* The id under which it was first defined, or 0. */
uint32_t wh_first_function_id(const struct wh_ledger *ledger, uint32_t id);

/* totals.c */
void wh_thread_totals_take(struct wh_ledger *ledger, const struct wh_thread_totals_event *totals);
void wh_usage_take(struct wh_ledger *ledger, const struct wh_usage_event *event);

/* tasks.c */
void wh_define_role(struct wh_ledger *ledger, struct wh_role_event role);
void wh_role_tally_take(struct wh_ledger *ledger, const struct wh_role_tally_event *tally);
void wh_task_take(struct wh_ledger *ledger, const struct wh_task_event *task);

/* laps.c */
void wh_lap_take(struct wh_ledger *ledger, struct wh_laps *laps, const struct wh_lap *lap,
                 bool is_usage);
void wh_lap_note_loan(struct wh_ledger *ledger, const struct wh_open_hold_event *loan);

/* tallies.c and calls.c */
void wh_tally_take(struct wh_ledger *ledger, const struct wh_event *event);
void wh_buckets_take(struct wh_ledger *ledger, struct wh_histogram *histogram, uint64_t longest_ns,
                     struct wh_list buckets, struct wh_list counts);
void wh_calls_take(struct wh_ledger *ledger, const struct wh_call_tally_event *event);

/* examples.c */
void wh_example_take(struct wh_ledger *ledger, const struct wh_event *event);
void wh_timed_take(struct wh_ledger *ledger, const struct wh_timed_event *timed);
void wh_order_take(struct wh_ledger *ledger, const struct wh_event *event);

/* history.c: a wait, a hold, a system call or a run of samples */
void wh_history_take(struct wh_ledger *ledger, const struct wh_kept_example *example);

/* requests.c: a `request`, a `request_tally` or a `service` */
void wh_request_take(struct wh_ledger *ledger, const struct wh_event *event);

/* syscalls.c */
void wh_syscall_take(struct wh_ledger *ledger, const struct wh_syscall_event *event);

/* loops.c */
void wh_loop_take(struct wh_ledger *ledger, const struct wh_loop_event *event);
void wh_callback_take(struct wh_ledger *ledger, const struct wh_callback_event *event);

/* family.c: false if the event is none of its own */
bool wh_family_take(struct wh_ledger *ledger, const struct wh_event *event);

/* opens.c */
void wh_open_take(struct wh_ledger *ledger, const struct wh_event *event);
void wh_moment_commit(struct wh_ledger *ledger);
