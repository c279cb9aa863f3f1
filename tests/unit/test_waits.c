/* System calls in the model, and the rules that tell being held up from being idle. */
#include "analysis/findings/findings.h"
#include "analysis/findings/roots.h"
#include "tests/unit/feed.h"

enum {
    MAIN = 1,
    WORKER,
    OTHER,
    JOINS = 10,
    EVENT,
    JOBS,
    LINES = 20, /* a thread is at line LINES + its id, which is also the stack's id */
    HOME = 30,
    EXITING,
};

static void keyframe(struct feed *feed, uint64_t at_ms, bool other_has_ended)
{
    feed_end(feed, WH_REASON_PERIODIC);
    feed_begin(feed, at_ms, false);
    TOTALS(feed, .thread = MAIN);
    TOTALS(feed, .thread = WORKER);
    TOTALS(feed, .thread = OTHER, .ended = other_has_ended,
           .end_ns = other_has_ended ? BOOT_NS + 100 * MS : 0);
}

static struct feed started(void)
{
    struct feed feed = feed_new(NULL);
    feed_start(&feed, (const char *[]){"main", "worker", "other", NULL});
    FEED(&feed, thread, MAIN, feed.envelope.origin.pid, .name = "main");
    FEED(&feed, resource, JOINS, WH_KIND_THREAD, .instances = 1);
    FEED(&feed, resource, EVENT, WH_KIND_EVENT, "ready", .instances = 1);
    FEED(&feed, resource, JOBS, WH_KIND_QUEUE, "jobs", .instances = 1);
    for (uint32_t line = LINES + MAIN; line <= HOME; line++)
        feed_frame(&feed, line, 0, "app.py", line, "work");
    feed_frame(&feed, EXITING, 0, "/usr/lib/python3.11/threading.py", 1, "_shutdown");
    return feed;
}

static void assert_finds(struct feed *feed, const char *kind, const char *words)
{
    feed_end(feed, WH_REASON_PERIODIC);
    g_autoptr(wh_report) report = feed_report(feed);
    assert_int_equal(report->findings->len, kind != NULL);
    const struct wh_finding *finding = kind ? report->findings->pdata[0] : NULL;
    if (finding && (!g_str_equal(finding->kind, kind) || !strstr(finding->summary, words)))
        fail_msg("%s: %s", finding->kind, finding->summary);
}

/* The worker, which has taken `turns` jobs, reads ten times from a socket. */
static struct feed reading(uint64_t turns, uint64_t each_ms, enum wh_subject subject, bool asked)
{
    struct feed feed = started();
    keyframe(&feed, 11 * each_ms + 1000, false);
    FEED(&feed, usage, WORKER, JOBS, WH_OP_GET, .acquisitions = turns);
    for (uint64_t i = 0; i < 10; i++)
        FEED(&feed, syscall, WORKER, LINES + WORKER, BOOT_NS + i * each_ms * MS, each_ms * MS,
             .activity = WH_DOING_IO, .subjects = 1, .action = WH_TO_READ, subject, 100 + i,
             .asked = asked, "10.0.0.7:5432");
    return feed;
}

static void a_task_that_awaits_a_slow_answer_is_held_up(void **state G_GNUC_UNUSED)
{
    struct feed feed = reading(10, 200, WH_ON_OUTBOUND, true);
    assert_finds(&feed, "long_wait",
                 "worker waited 2.00 s for an answer from 10.0.0.7:5432 at app.py:22, 10 times and "
                 "for up to 200 ms. That peer is not traced");
}

static void other_reads_are_no_long_wait(void **state G_GNUC_UNUSED)
{
    struct feed feeds[] = {
        reading(10, 60, WH_ON_OUTBOUND, true),   /* quick */
        reading(10, 200, WH_ON_OUTBOUND, false), /* a subscriber */
        reading(10, 200, WH_ON_INBOUND, false),  /* a keep-alive */
        reading(1, 200, WH_ON_OUTBOUND, true),   /* a consumer */
        reading(10, 1000, WH_ON_OUTBOUND, true), /* a long poll */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(feeds); i++)
        assert_finds(&feeds[i], NULL, NULL);
}

struct plot {
    uint32_t main_stack;
    bool timed, other_has_ended, other_woke_it;
    enum wh_subject other_is_on; /* while it lives; it sleeps if that is nothing */
};

/* The main thread joins the worker, which waits for an Event. */
static struct feed joining(struct plot plot)
{
    struct feed feed = started();
    for (uint64_t at_ms = 2000; at_ms <= 2200; at_ms += 100) {
        keyframe(&feed, at_ms, plot.other_has_ended);
        FEED(&feed, open_wait, MAIN, JOINS, 0, WH_OP_JOIN, WH_SYNC_WAIT, BOOT_NS + 500 * MS,
             plot.main_stack ?: LINES + MAIN, .holder = WORKER);
        FEED(&feed, open_wait, WORKER, EVENT, 1, WH_OP_WAIT, WH_SYNC_WAIT, BOOT_NS + 500 * MS,
             LINES + WORKER, .timed = plot.timed);
        if (!plot.other_has_ended)
            FEED(&feed, syscall, OTHER, LINES + OTHER, BOOT_NS, .open = true,
                 plot.other_is_on ? WH_DOING_IO : WH_DOING_SLEEP, .subject = plot.other_is_on);
    }
    if (plot.other_woke_it)
        FEED(&feed, wait_tally, WORKER, EVENT, WH_OP_WAIT, LINES + WORKER, 1, MS, OTHER,
             .waker_stack = LINES + OTHER);
    return feed;
}

static void a_hang_says_how_sure_it_is(void **state G_GNUC_UNUSED)
{
    struct feed feed = joining((struct plot){EXITING, .other_has_ended = true});
    assert_finds(&feed, "hang", "No thread can run");
    feed = joining((struct plot){.other_has_ended = true});
    assert_finds(&feed, "hang", "only a signal could end this");
    feed = joining((struct plot){.main_stack = EXITING});
    assert_finds(&feed, "hang", "probably never end, though daemon threads still run");
    feed = joining((struct plot){.other_has_ended = true, .other_woke_it = true});
    assert_finds(&feed, "hang", "ended by other at app.py:23, which has ended");
}

static void a_wait_that_may_yet_end_is_no_hang(void **state G_GNUC_UNUSED)
{
    const struct plot plots[] = {
        {EXITING, .timed = true, .other_has_ended = true},
        {EXITING, .other_is_on = WH_ON_LISTENER},
        {EXITING, .other_woke_it = true},
        {.other_is_on = WH_ON_NOTHING}, /* the other may set it when it wakes */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(plots); i++) {
        struct feed feed = joining(plots[i]);
        assert_finds(&feed, NULL, NULL);
    }
}

static void a_still_thread_stays_in_its_call(void **state G_GNUC_UNUSED)
{
    struct feed feed = started();
    feed_end(&feed, WH_REASON_PERIODIC);
    feed_begin(&feed, 100, false);
    TOTALS(&feed, .thread = WORKER);
    FEED(&feed, syscall, WORKER, LINES + WORKER, BOOT_NS + 50 * MS, .open = true, WH_DOING_WAIT,
         .subjects = 1, .action = WH_TO_WAIT, WH_ON_CHILD, 77);
    feed_end(&feed, WH_REASON_PERIODIC);
    feed_begin(&feed, 300, false);
    FEED(&feed, still, WORKER, 1, BOOT_NS + 300 * MS);
    g_autoptr(wh_report) report = feed_exit(&feed);
    const GPtrArray *moments = first_process(report)->moments;
    const GArray *calls = ((const struct wh_moment *)moments->pdata[moments->len - 1])->syscalls;
    assert_int_equal(calls->len, 1);
    const struct wh_open_syscall *call = (const void *)calls->data;
    assert_int_equal(call->duration_ns, 250 * MS);
    assert_string_equal(call->syscall->words, "waiting for process 77");
    assert_string_equal(call->syscall->general->words, "waiting for a child process");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_task_that_awaits_a_slow_answer_is_held_up),
        cmocka_unit_test(other_reads_are_no_long_wait),
        cmocka_unit_test(a_hang_says_how_sure_it_is),
        cmocka_unit_test(a_wait_that_may_yet_end_is_no_hang),
        cmocka_unit_test(a_still_thread_stays_in_its_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
