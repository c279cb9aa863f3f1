/* What the parts of the JSON report share. Each function returns a new reference. */
#pragma once

#include "analysis/output/output.h"

#include <jansson.h>

enum {
    WH_JSON_FORMAT = 1
};

#define WH_SET json_object_set_new

/* Writes all that a command prints. */
bool wh_json_write(const json_t *object, FILE *stream, GError **error);

/* A string made valid UTF-8; null for NULL. */
json_t *wh_json_text(const char *raw);
json_t *wh_json_known_text(const char *raw); /* null if empty */
json_t *wh_json_number(uint64_t value);
json_t *wh_json_number_if(bool known, uint64_t value);
/* Null if the process was sampled from outside, where that cannot be known. */
json_t *wh_json_count(const struct wh_process *process, uint64_t value);
json_t *wh_json_actor_name(const struct wh_actor *actor); /* its thread's; null for NULL */
json_t *wh_json_task_name(const struct wh_actor *actor);  /* null unless it is a task */
json_t *wh_json_states(const uint64_t time_ns[WH_STATES]);
/* {file, line, function, ...}; null for NULL. */
json_t *wh_json_frame(const struct wh_stack *frame);
/* Frames, innermost first; empty for NULL. */
json_t *wh_json_stack(const struct wh_stack *stack);
/* The same for a row of a table, which shows a line and not its callers: those are not quoted. */
json_t *wh_json_table_stack(const struct wh_stack *stack);

/* {pid, process}, the start of every row. A pid can stand for several of `processes`. */
json_t *wh_json_row_of(const struct wh_process *process);
json_t *wh_json_process(const struct wh_process *process);
json_t *wh_json_thread(const struct wh_thread *thread);
json_t *wh_json_role(const struct wh_role *role);
json_t *wh_json_actors(const struct wh_process *process); /* an array, for a dump */
json_t *wh_json_blockage(const struct wh_blockage *blockage);
json_t *wh_json_loop(const struct wh_loop *loop);
json_t *wh_json_gc(const struct wh_process *process);
json_t *wh_json_window(const struct wh_recording *recording);
json_t *wh_json_overhead(const struct wh_recording *recording);
json_t *wh_json_timer(const struct wh_timer *timer);
json_t *wh_json_request_name(const struct wh_request_name *name);
json_t *wh_json_notice(const struct wh_notice *notice);
json_t *wh_json_notices(const struct wh_recording *recording);
/* All but its `threads`, which can be very many: each is a wh_json_usage, unless that is NULL. */
json_t *wh_json_resource(const struct wh_resource *resource);
json_t *wh_json_usage(const struct wh_resource *resource, const struct wh_usage *usage);
struct wh_party;
json_t *wh_json_culprit(const struct wh_party *party);
json_t *wh_json_resource_name(const struct wh_resource *resource); /* {kind, name}, or null */
struct wh_gain;
json_t *wh_json_gain(const struct wh_gain *gain); /* null if there is no prediction */
struct wh_finding;
json_t *wh_json_finding(const struct wh_finding *finding);
json_t *wh_json_critical_path(const struct wh_critical_path *path); /* null for NULL */
json_t *wh_json_findings(const struct wh_report *report);
json_t *wh_json_unexplained(const struct wh_report *report);
