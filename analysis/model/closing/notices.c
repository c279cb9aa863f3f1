/* Says what a process's figures lack. */
#include "analysis/model/closing/closing.h"
#include "analysis/model/obstacle.h"
#include "analysis/model/words.h"

static const struct {
    const char *message;
    bool counted;
    bool partial; /* totals are too low */
} limits[] = {
    [WH_LIMIT_UNKNOWN_PYTHON] =
        {"whoheld does not know this Python version, so it traced only the GIL and pthread locks: "
         "no Python locks, queues, names or stacks. Use CPython 3.9 or later, and the latest "
         "whoheld",
         false, true},
    [WH_LIMIT_NO_STACKS] = {"this interpreter's frames are not laid out as expected, so only the "
                            "GIL and pthread locks were traced: no Python locks, queues, names or "
                            "stacks. Use a standard build of CPython",
                            false, true},
    [WH_LIMIT_NO_SAMPLING] =
        {"process_vm_readv was denied, so there are no samples of what holders were doing, and no "
         "Python stacks for native waits. Allow that call in the seccomp profile",
         false, false},
    [WH_LIMIT_THREADS] = {"with too many threads alive, some were not traced", true, true},
    [WH_LIMIT_LOCKS] = {"with too many locks and queues alive, some uses were not counted", true,
                        true},
    [WH_LIMIT_RESOURCES] =
        {"with too many creation sites, some locks and queues are folded into \"(others)\"", true,
         false},
    [WH_LIMIT_USAGES] = {"with too many pairs of thread and lock, some uses were not counted", true,
                         true},
    [WH_LIMIT_HOLDS] = {"with too many locks held by one thread, some holds were not timed", true,
                        true},
    [WH_LIMIT_QUEUES] = {"some queue operations are missing from depths and stays", true, true},
    [WH_LIMIT_STACKS] = {"the table of stacks had no room, so some are unknown", true, false},
    [WH_LIMIT_TALLIES] = {"wait totals are whole, but some blame and samples were dropped", true,
                          false},
    [WH_LIMIT_ORDERS] = {"an inversion may go unseen, since some lock orders were dropped", true,
                         false},
    [WH_LIMIT_CALLS] = {"with calls nested too deeply, or too many functions and callers, some "
                        "calls are missing from the profile",
                        true, false},
    [WH_LIMIT_TIMERS] = {"some spans or timed functions were left out: they had too many names, "
                         "too many were open in one thread, or another thread ended them",
                         true, false},
    [WH_LIMIT_PROFILER_DISPLACED] =
        {"the program installed its own profiler in place of whoheld's, so call counts and timed "
         "functions are incomplete. Turn that profiler off",
         false, false},
    [WH_LIMIT_PROFILER_SHARED] =
        {"the program installed its own profiler beside whoheld's. Call counts are right, but "
         "times include that profiler's cost. Turn it off",
         false, false},
    [WH_LIMIT_GREENLETS] =
        {"the program has loaded greenlet. Where it switches between them, call counts are right, "
         "but the callers and times of counted and timed calls are not. Use a span",
         false, false},
    [WH_LIMIT_CHILDREN] = {"some forked processes could not be traced, and are missing", true,
                           true},
    [WH_LIMIT_SHARED] = {"with too many multiprocessing locks alive, some are not followed into "
                         "other processes",
                         true, false},
    [WH_LIMIT_TASKS] = {"with too many tasks at once, some are folded into their thread: what they "
                        "held or did counts as the thread's, and their waits are not counted",
                        true, true},
    [WH_LIMIT_REQUESTS] = {"with too many requests under way, some were not counted", true, false},
    [WH_LIMIT_REQUEST_NAMES] = {"with too many names, some requests are counted as \"(others)\"",
                                true, false},
    [WH_LIMIT_NO_SCOUT] = {"another tool evaluates Python's frames, so calls of WSGI and ASGI "
                           "applications may be missing from the requests. Turn that debugger or "
                           "compiler off",
                           false, false},
    [WH_LIMIT_THINNED] =
        {"it was too busy for all evidence to be kept. Totals are whole, and so is the wait that "
         "each holder caused, but its split among waiters and lines is partly estimated, since "
         "small tallies were merged and short examples left out",
         true, false},
    [WH_LIMIT_UNPATCHED] =
        {"the thread that started Python has run no Python code since, and whoheld found no other "
         "way in, so it traced no Python locks, queues, names or stacks. Run any Python code in "
         "that thread, or let it import site",
         false, true},
    [WH_LIMIT_UNREAD] = {"it had more threads, frames or tasks than can be read from outside, so "
                         "some are missing",
                         false, true},
    [WH_LIMIT_NO_NATIVE] = {NULL, false, false}, /* said once for all processes */
};
G_STATIC_ASSERT(G_N_ELEMENTS(limits) == WH_COUNT_OF(limit));

static void add_limits(struct wh_process *process)
{
    for (int limit = 0; limit < WH_COUNT_OF(limit); limit++) {
        uint64_t count = process->missed[limit];
        if (!count || !limits[limit].message)
            continue;
        struct wh_notice notice = {wh_limit_name(limit), process, count, NULL};
        g_autofree char *how_many = g_strdup_printf(" (%s)", wh_count(count).text);
        wh_notice_add(process->recording, notice, "Process %u: %s%s.", process->pid,
                      limits[limit].message, limits[limit].counted ? how_many : "");
        process->recording->partial |= limits[limit].partial;
    }
}

/* Was it simply still running when the recording stopped? */
static bool outlived_recording(const struct wh_process *process)
{
    static const uint64_t SLACK_NS = 2000000000;
    const struct wh_recording *recording = process->recording;
    return (recording->options.stopped_early || process->from_outside) &&
           process->end_ns + SLACK_NS >= recording->duration_ns;
}

void wh_close_notices(const struct wh_closing *closing)
{
    const struct wh_ledger *ledger = closing->ledger;
    struct wh_process *process = closing->process;
    struct wh_recording *recording = process->recording;
    if (ledger->gaps)
        wh_notice_add(recording, (struct wh_notice){"gaps", process, ledger->gaps, NULL},
                      "Process %u: %s %s missing, in %s %s. Totals catch up after a gap; blame, "
                      "percentiles and threads that ended in one may be short.",
                      process->pid, wh_count(process->lost_events).text,
                      process->lost_events == 1 ? "event is" : "events are",
                      wh_count(ledger->gaps).text, ledger->gaps == 1 ? "gap" : "gaps");
    if (closing->inconsistent) {
        wh_notice_add(recording,
                      (struct wh_notice){"inconsistent", process, closing->inconsistent, NULL},
                      "Process %u: events that contradict the rest were left out (%s). The trace "
                      "may be damaged.",
                      process->pid, wh_count(closing->inconsistent).text);
        recording->partial = true;
    }
    if (ledger->unknown)
        wh_notice_add(recording,
                      (struct wh_notice){"unknown_events", process, ledger->unknown, NULL},
                      "Process %u: events that this whoheld does not know were skipped (%s). They "
                      "were recorded by version %s.",
                      process->pid, wh_count(ledger->unknown).text, ledger->tracer);
    bool outlives_window = ledger->passage.place == WH_AFTER_WINDOW;
    recording->partial |= process->obstacle != WH_OBSTACLE_NONE;
    if (process->obstacle)
        wh_notice_add(recording, (struct wh_notice){"quiet", process, 1, NULL},
                      "Process %u: the tracer went quiet at %s, because %s. Nothing is known of "
                      "it, or of the processes that it forks, from then on.",
                      process->pid, wh_duration(process->end_ns).text,
                      wh_obstacle_explanation(process->obstacle));
    else if (ledger->paused && !outlives_window)
        wh_notice_add(recording, (struct wh_notice){"paused", process, 1, NULL},
                      "Process %u: the recording was paused at %s. Nothing is known of the pause, "
                      "and what follows it is listed as another process.",
                      process->pid, wh_duration(process->end_ns).text);
    else if (process->ending == WH_ENDING_UNSEEN && !outlives_window &&
             !outlived_recording(process))
        wh_notice_add(recording, (struct wh_notice){"no_end", process, 1, NULL},
                      "Process %u has no end in the trace: it was killed, or outlived the "
                      "recording. Its figures stop at %s.",
                      process->pid, wh_duration(process->end_ns).text);
    add_limits(process);
}
