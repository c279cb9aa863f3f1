/*
 * The trace format. The provider, the tracer's event structs and the reader's decoder are all
 * expanded from these lists; docs/contributing/events.md says what each field means.
 *
 * Recorded traces must open in every later release: append events, fields and enumerators, and
 * never rename, renumber or change the meaning of one.
 */
#pragma once

#include "probes/kinds.h"

#define WH_FORMAT_VERSION 1

/* Stands for absent text, since babeltrace2 2.0 prints an empty string as an earlier one. */
#define WH_NO_TEXT "(none)"
/* The name of a function that stands for C frames which could not be unwound. */
#define WH_GAP_NAME "<unknown C frames>"

/* The count of a `no_native` notice. */
enum wh_no_native {
    WH_NATIVE_REFUSED = 1,
    WH_NATIVE_FILTERED,
    WH_NATIVE_UNSUPPORTED,
};

// clang-format off

/* Enumerations: X(constant, label in the trace). That of kinds has more columns. */

#define WH_ENUM_state(X) \
    X(WH_GIL_HELD, gil_held) \
    X(WH_GIL_WAIT, gil_wait) \
    X(WH_LOCK_WAIT, lock_wait) \
    X(WH_QUEUE_WAIT, queue_wait) \
    X(WH_SYNC_WAIT, sync_wait) \
    X(WH_NOGIL_CPU, nogil_cpu) \
    X(WH_BLOCKED, blocked)

#define WH_ENUM_op(X) \
    X(WH_OP_ACQUIRE, acquire) \
    X(WH_OP_GET, get) \
    X(WH_OP_PUT, put) \
    X(WH_OP_WAIT, wait) \
    X(WH_OP_JOIN, join) \
    X(WH_OP_START, start)

#define WH_ENUM_cause(X) \
    X(WH_CAUSE_HOLD, hold) \
    X(WH_CAUSE_FULL_SLICE, full_slice) \
    X(WH_CAUSE_STALL, stall) \
    X(WH_CAUSE_GC, gc)

#define WH_ENUM_activity(X) \
    X(WH_DOING_UNKNOWN, unknown) \
    X(WH_DOING_COMPUTE, compute) \
    X(WH_DOING_SLEEP, sleep) \
    X(WH_DOING_IO, io) \
    X(WH_DOING_WAIT, wait) \
    X(WH_DOING_GC, gc)

#define WH_ENUM_measure(X) \
    X(WH_MEASURE_WAIT, wait) \
    X(WH_MEASURE_PUT_WAIT, put_wait) \
    X(WH_MEASURE_HOLD, hold) \
    X(WH_MEASURE_STAY, stay)

#define WH_ENUM_reason(X) \
    X(WH_REASON_PERIODIC, periodic) \
    X(WH_REASON_EXIT, exit) \
    X(WH_REASON_EXEC, exec)

#define WH_ENUM_limit(X) \
    X(WH_LIMIT_UNKNOWN_PYTHON, unknown_python) \
    X(WH_LIMIT_NO_STACKS, no_stacks) \
    X(WH_LIMIT_NO_SAMPLING, no_sampling) \
    X(WH_LIMIT_THREADS, threads) \
    X(WH_LIMIT_LOCKS, locks) \
    X(WH_LIMIT_RESOURCES, resources) \
    X(WH_LIMIT_USAGES, usages) \
    X(WH_LIMIT_HOLDS, holds) \
    X(WH_LIMIT_QUEUES, queues) \
    X(WH_LIMIT_STACKS, stacks) \
    X(WH_LIMIT_TALLIES, tallies) \
    X(WH_LIMIT_ORDERS, orders) \
    X(WH_LIMIT_CALLS, calls) \
    X(WH_LIMIT_TIMERS, timers) \
    X(WH_LIMIT_PROFILER_DISPLACED, profiler_displaced) \
    X(WH_LIMIT_PROFILER_SHARED, profiler_shared) \
    X(WH_LIMIT_GREENLETS, greenlets) \
    X(WH_LIMIT_CHILDREN, children) \
    X(WH_LIMIT_THINNED, thinned) \
    X(WH_LIMIT_UNPATCHED, unpatched) \
    X(WH_LIMIT_NO_NATIVE, no_native) \
    X(WH_LIMIT_SHARED, shared) \
    X(WH_LIMIT_TASKS, tasks) \
    X(WH_LIMIT_REQUESTS, requests) \
    X(WH_LIMIT_REQUEST_NAMES, request_names) \
    X(WH_LIMIT_NO_SCOUT, no_scout) \
    X(WH_LIMIT_UNREAD, unread)

#define WH_ENUM_obstacle(X) \
    X(WH_OBSTACLE_NONE, none) \
    X(WH_OBSTACLE_SECCOMP, seccomp) \
    X(WH_OBSTACLE_IDENTITY, identity) \
    X(WH_OBSTACLE_NAMESPACE, namespace) \
    X(WH_OBSTACLE_MEMORY_LIMIT, memory_limit) \
    X(WH_OBSTACLE_DESCRIPTOR_LIMIT, descriptor_limit) \
    X(WH_OBSTACLE_THREAD_LIMIT, thread_limit) \
    X(WH_OBSTACLE_MEMORY_PROFILER, memory_profiler) \
    X(WH_OBSTACLE_NO_LTTNG, no_lttng) \
    X(WH_OBSTACLE_UNKNOWN_LIBRARY, unknown_library) \
    X(WH_OBSTACLE_RESTARTS, restarts)

#define WH_ENUM_action(X) \
    X(WH_TO_NOTHING, none) \
    X(WH_TO_READ, read) \
    X(WH_TO_WRITE, write) \
    X(WH_TO_ACCEPT, accept) \
    X(WH_TO_CONNECT, connect) \
    X(WH_TO_POLL, poll) \
    X(WH_TO_LOCK, lock) \
    X(WH_TO_WAIT, wait)

#define WH_ENUM_subject(X) \
    X(WH_ON_NOTHING, none) \
    X(WH_ON_SOCKET, socket) \
    X(WH_ON_LISTENER, listener) \
    X(WH_ON_INBOUND, inbound) \
    X(WH_ON_OUTBOUND, outbound) \
    X(WH_ON_SOCKET_PAIR, socket_pair) \
    X(WH_ON_PIPE, pipe) \
    X(WH_ON_TERMINAL, terminal) \
    X(WH_ON_FILE, file) \
    X(WH_ON_CHILD, child) \
    X(WH_ON_FUTEX, futex) \
    X(WH_ON_CLOSED, closed) \
    X(WH_ON_OTHER, other)

#define WH_ENUM_source(X) \
    X(WH_FROM_APPLICATION, application) \
    X(WH_FROM_SPAN, span) \
    X(WH_FROM_EXECUTOR, executor)

#define WH_ENUMS(X) \
    X(state) X(kind) X(op) X(cause) X(activity) X(measure) X(reason) X(limit) X(obstacle) \
    X(action) X(subject) X(source)

/* Fields: F(type, name). A type is U32, U64, FLAG, TEXT, LIST (of U32) or an enumeration. */

#define WH_FIELDS_keyframe(F) \
    F(U32, format) F(U32, number) F(U64, time_ns) F(FLAG, full) F(FLAG, fresh) F(FLAG, late) \
    F(U64, daemon_lead_ns)

#define WH_FIELDS_keyframe_end(F) \
    F(U32, number) F(U64, time_ns) F(reason, reason) F(obstacle, obstacle)

#define WH_FIELDS_process(F) \
    F(U64, start_ns) F(U32, parent_pid) F(U32, forked_from) F(U32, fork_thread) \
    F(U32, fork_stack) F(TEXT, host) F(TEXT, directory) F(TEXT, python) F(FLAG, free_threaded) \
    F(U32, cpus) F(U32, sample_hz) F(U64, switch_interval_ns) F(U64, tracer_cpu_ns) \
    F(TEXT, name) F(FLAG, catches_term) F(FLAG, follows_requests) F(FLAG, from_outside) \
    F(TEXT, root)

#define WH_FIELDS_argument(F) \
    F(U32, index) F(TEXT, text)

#define WH_FIELDS_notice(F) \
    F(limit, limit) F(U64, count)

#define WH_FIELDS_thread(F) \
    F(U32, thread) F(U32, tid) F(TEXT, name) F(FLAG, native) F(FLAG, daemon) F(FLAG, inherited) \
    F(U32, origin) F(TEXT, exception) F(U32, exception_stack)

#define WH_FIELDS_function(F) \
    F(U32, function) F(TEXT, name) F(TEXT, qualname) F(TEXT, file) F(U32, first_line) \
    F(U64, address) F(TEXT, build_id) F(FLAG, interpreter)

#define WH_FIELDS_frame(F) \
    F(U32, stack) F(U32, caller) F(U32, function) F(U32, line)

#define WH_FIELDS_resource(F) \
    F(U32, resource) F(kind, kind) F(TEXT, name) F(TEXT, type) F(U32, site) F(U32, storage) \
    F(U32, capacity) F(U64, instances) F(FLAG, waits_only) F(FLAG, adopted) F(U32, holder_pid) \
    F(TEXT, holder_name)

#define WH_FIELDS_thread_totals(F) \
    F(U32, thread) F(U64, start_ns) F(U64, end_ns) F(FLAG, ended) \
    F(U64, gil_held_ns) F(U64, gil_wait_ns) F(U64, lock_wait_ns) F(U64, queue_wait_ns) \
    F(U64, sync_wait_ns) F(U64, nogil_cpu_ns) F(U64, blocked_ns) \
    F(U64, cpu_ns) F(U64, core_wait_ns) F(U64, lock_held_ns) F(FLAG, lock_held_estimated) \
    F(U64, gil_takes) F(U64, gil_forced) F(U64, gil_voluntary)

#define WH_FIELDS_usage(F) \
    F(U32, thread) F(U32, resource) F(op, op) F(U64, acquisitions) F(U64, contentions) \
    F(U64, wait_ns) F(U64, held_ns) F(FLAG, held_estimated) F(U64, failed_tries) \
    F(U64, timeouts) F(U64, reentries) F(U64, foreign_releases) F(U64, returns) \
    F(U64, abandoned) F(U32, stack) F(U64, cancellations)

#define WH_FIELDS_open_wait(F) \
    F(U32, thread) F(U32, resource) F(U32, instance) F(op, op) F(state, state) F(U64, start_ns) \
    F(U32, stack) F(FLAG, timed) F(U32, holder) F(U32, holder_stack) F(U32, executor) \
    F(FLAG, holder_in_with) F(U32, role) F(FLAG, inferred)

#define WH_FIELDS_open_hold(F) \
    F(U32, thread) F(U32, resource) F(U32, instance) F(FLAG, loan) F(U64, start_ns) \
    F(U32, stack) F(U32, running_stack) F(FLAG, inferred)

#define WH_FIELDS_wait_tally(F) \
    F(U32, thread) F(U32, resource) F(op, op) F(U32, stack) F(U64, count) F(U64, time_ns) \
    F(U32, waker) F(U32, waker_stack) F(FLAG, gave_up)

#define WH_FIELDS_blame(F) \
    F(U32, resource) F(U32, holder) F(U32, waiter) F(U32, stack) F(cause, cause) F(U64, count) \
    F(U64, time_ns)

#define WH_FIELDS_blame_sample(F) \
    F(U32, resource) F(op, op) F(U32, holder) F(U32, stack) F(cause, cause) F(state, state) \
    F(activity, activity) F(U32, waits_for) F(U64, count) F(U64, time_ns) F(U32, loan_stack)

#define WH_FIELDS_sample(F) \
    F(U32, thread) F(U32, stack) F(state, state) F(U64, count) F(U64, time_ns) F(U64, start_ns) \
    F(U32, role)

#define WH_FIELDS_gc_tally(F) \
    F(U32, thread) F(U32, generation) F(U64, count) F(U64, time_ns)

#define WH_FIELDS_queue_tally(F) \
    F(U32, resource) F(U64, depth) F(U64, max_depth) F(U64, stay_ns) F(U64, full_ns)

#define WH_FIELDS_histogram(F) \
    F(U32, resource) F(measure, measure) F(U64, longest_ns) F(LIST, buckets) F(LIST, counts)

#define WH_FIELDS_wait(F) \
    F(U32, thread) F(U32, resource) F(U32, instance) F(op, op) F(state, state) F(U64, start_ns) \
    F(U64, duration_ns) F(U32, stack) F(FLAG, gave_up) F(U32, waker) F(U32, waker_stack) \
    F(U64, woken_ns)

#define WH_FIELDS_hold(F) \
    F(U32, thread) F(U32, resource) F(U32, instance) F(cause, cause) F(U64, start_ns) \
    F(U64, duration_ns) F(U64, caused_ns) F(U32, stack) F(U32, running_stack)

#define WH_FIELDS_stretch(F) \
    F(U32, thread) F(state, state) F(U64, start_ns) F(U64, duration_ns) F(U32, stack) \
    F(activity, activity)

#define WH_FIELDS_gc(F) \
    F(U32, thread) F(U32, generation) F(U64, start_ns) F(U64, duration_ns) F(U32, stack)

#define WH_FIELDS_lock_order(F) \
    F(U32, thread) F(LIST, instances) F(LIST, resources) F(LIST, stacks) F(TEXT, episode)

#define WH_FIELDS_call_cost(F) \
    F(FLAG, whole_run) F(U32, inner_ps) F(U32, outer_ps) F(U32, builtin_inner_ps) \
    F(U32, builtin_outer_ps) F(U32, slowdown_permille) F(FLAG, in_tallies)

#define WH_FIELDS_call_tally(F) \
    F(U32, thread) F(U32, caller) F(U32, function) F(U64, calls) F(U64, self_ns) \
    F(U64, self_wait_ns) F(U64, primitive_calls) F(U64, total_ns) F(U64, total_wait_ns) \
    F(U64, nested_calls) F(U64, nested_builtin_calls) F(U64, pair_primitive_calls) \
    F(U64, pair_total_ns) F(U64, pair_wait_ns) F(U64, self_python_ns) F(U64, total_python_ns) \
    F(U64, self_cost_ns) F(U64, total_cost_ns) F(U64, self_off_core_ns)

#define WH_FIELDS_timer(F) \
    F(U32, timer) F(TEXT, name) F(FLAG, span) F(U32, function) F(FLAG, resumable) F(U32, open)

#define WH_FIELDS_timer_tally(F) \
    F(U32, timer) F(U64, count) F(U64, recursive) F(U64, time_ns) F(U64, shortest_ns) \
    F(U64, longest_ns) F(U64, squares_high) F(U64, squares_low) \
    F(U64, gil_held_ns) F(U64, gil_wait_ns) F(U64, lock_wait_ns) F(U64, queue_wait_ns) \
    F(U64, sync_wait_ns) F(U64, nogil_cpu_ns) F(U64, blocked_ns) F(LIST, buckets) F(LIST, counts)

#define WH_FIELDS_timer_wait(F) \
    F(U32, timer) F(U32, resource) F(op, op) F(U64, count) F(U64, time_ns)

#define WH_FIELDS_timer_blame(F) \
    F(U32, timer) F(U32, resource) F(U32, holder) F(U32, stack) F(cause, cause) F(U64, time_ns)

#define WH_FIELDS_timed(F) \
    F(U32, timer) F(U32, thread) F(U64, start_ns) F(U64, duration_ns) F(U64, wait_ns)

#define WH_FIELDS_load(F) \
    F(U64, time_ns) F(U32, cpus) F(U64, cpu_ns) F(U64, busy_ns) F(U32, quota_millicores) \
    F(U64, throttled_ns)

#define WH_FIELDS_stop(F) \
    F(U64, start_ns) F(U64, duration_ns)

#define WH_FIELDS_pack(F) \
    F(LIST, words)

#define WH_FIELDS_still(F) \
    F(U32, first_thread) F(U32, threads) F(U64, end_ns)

#define WH_FIELDS_dropped(F) \
    F(U64, waits) F(U64, others)

#define WH_FIELDS_native_sample(F) \
    F(U32, thread) F(U32, stack) F(state, state) F(U64, count) F(U64, time_ns)

#define WH_FIELDS_syscall(F) \
    F(U32, thread) F(U32, stack) F(U64, start_ns) F(U64, duration_ns) F(FLAG, open) \
    F(activity, activity) F(FLAG, untimed) F(U32, subjects) F(U32, index) F(action, action) \
    F(subject, subject) F(U64, number) F(U32, peer) F(FLAG, asked) F(TEXT, address)

#define WH_FIELDS_shared(F) \
    F(U32, resource) F(U32, instance) F(U64, device) F(U64, inode) F(U64, offset) F(FLAG, signal)

#define WH_FIELDS_process_call(F) \
    F(U32, thread) F(U32, target) F(U32, signal) F(U64, time_ns) F(U32, stack)

#define WH_FIELDS_survey(F) \
    F(U64, time_ns) F(U64, listed_ns) F(FLAG, cut)

#define WH_FIELDS_relative(F) \
    F(U32, relative) F(U32, parent_pid) F(TEXT, name) F(U32, threads) F(FLAG, dead) \
    F(FLAG, stopped) F(U64, still_since_ns) F(U32, reading) F(U32, writing) F(FLAG, awaits_child) \
    F(U32, child) F(FLAG, has_ends) F(LIST, read_ends) F(LIST, write_ends)

#define WH_FIELDS_role(F) \
    F(U32, role) F(U32, thread) F(TEXT, name)

#define WH_FIELDS_role_tally(F) \
    F(U32, role) F(U64, started) F(U32, alive) F(U32, most_alive) F(U64, life_ns) \
    F(U64, running_ns)

#define WH_FIELDS_task(F) \
    F(U32, task) F(U32, role) F(U64, start_ns) F(U64, end_ns) F(U64, since_ns) \
    F(activity, activity) F(U32, stack)

#define WH_FIELDS_loop(F) \
    F(U32, loop) F(U32, thread) F(U32, stack) F(FLAG, proven) F(FLAG, listens) F(U64, turns) \
    F(U64, waits) F(U64, listening_ns) F(U64, deaf_ns) F(U64, open_ns) F(U64, all_waits) \
    F(U64, longest_ns) F(LIST, buckets) F(LIST, counts)

#define WH_FIELDS_loop_sample(F) \
    F(U32, loop) F(U32, thread) F(U32, stack) F(U32, base) F(state, state) F(activity, activity) \
    F(U32, waits_for) F(FLAG, is_long) F(U64, count) F(U64, time_ns)

#define WH_FIELDS_callback(F) \
    F(U32, loop) F(U32, thread) F(U32, stack) F(U32, base) F(U64, start_ns) F(U64, duration_ns) \
    F(U64, own_ns) F(FLAG, open) F(U64, turn) F(U64, waits) F(FLAG, serves) F(FLAG, in_demand)

#define WH_FIELDS_request(F) \
    F(U32, thread) F(U32, request) F(TEXT, name) F(source, source) F(U64, start_ns) \
    F(U64, duration_ns) F(U64, queued_ns) F(U32, queue) F(U64, gil_held_ns) F(U64, gil_wait_ns) \
    F(U64, lock_wait_ns) F(U64, queue_wait_ns) F(U64, sync_wait_ns) \
    F(LIST, resources) F(LIST, states) F(LIST, waited_us) F(U32, responder)

#define WH_FIELDS_request_tally(F) \
    F(TEXT, name) F(source, source) F(U64, count) F(U64, time_ns) F(U64, shortest_ns) \
    F(U64, longest_ns) F(LIST, buckets) F(LIST, counts)

#define WH_FIELDS_service(F) \
    F(U32, thread) F(U32, request) F(TEXT, name) F(source, source) F(U64, start_ns) \
    F(U64, duration_ns) F(U64, queued_ns) F(U32, queue) F(FLAG, open)

#define WH_FIELDS_position(F) \
    F(U32, thread) F(U32, stack) F(state, state) F(activity, activity)

/* Every event but the keyframe, which the provider treats apart. Packs number them from 1. */
#define WH_BODY_EVENTS(X) \
    X(keyframe_end) X(process) X(argument) X(notice) X(thread) X(function) X(frame) X(resource) \
    X(thread_totals) X(usage) X(open_wait) X(open_hold) X(wait_tally) X(blame) X(blame_sample) \
    X(sample) X(gc_tally) X(queue_tally) X(histogram) X(wait) X(hold) X(stretch) X(gc) \
    X(lock_order) X(call_cost) X(call_tally) X(timer) X(timer_tally) X(timer_wait) \
    X(timer_blame) X(timed) X(load) X(stop) X(pack) X(still) X(dropped) \
    X(native_sample) X(syscall) \
    X(shared) X(process_call) X(survey) X(relative) \
    X(role) X(role_tally) X(task) \
    X(loop) X(loop_sample) X(callback) \
    X(request) X(request_tally) X(service) \
    X(position)

#define WH_EVENTS(X) X(keyframe) WH_BODY_EVENTS(X)

// clang-format on
