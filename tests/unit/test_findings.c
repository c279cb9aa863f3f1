/* The rules' judgement in situations that a real run cannot stage exactly. */
#include "analysis/findings/parties.h"
#include "analysis/findings/unexplained.h"
#include "analysis/model/shortage.h"
#include "tests/unit/feed.h"

#include <string.h>

enum {
    A = 1,
    B,
    C,
    OUTER = 10,
    INNER,
    GIL,
    QUEUE,
    CROWD = 100000,
};

static void define(struct feed *feed)
{
    FEED(feed, resource, .resource = OUTER, .kind = WH_KIND_LOCK, .name = "outer", .instances = 1);
    FEED(feed, resource, .resource = INNER, .kind = WH_KIND_LOCK, .name = "inner", .instances = 1);
    FEED(feed, resource, .resource = GIL, .kind = WH_KIND_GIL, .instances = 1);
}

static void keyframe(struct feed *feed, uint64_t at_ms)
{
    feed_end(feed, WH_REASON_PERIODIC);
    feed_begin(feed, at_ms, false);
    for (uint32_t thread = A; thread <= C; thread++)
        TOTALS(feed, .thread = thread);
}

static struct feed started(uint64_t at_ms)
{
    struct feed feed = feed_new(NULL);
    feed_start(&feed, (const char *[]){"a", "b", "c", NULL});
    define(&feed);
    keyframe(&feed, at_ms);
    return feed;
}

static void blame(struct feed *feed, uint32_t lock, uint32_t holder, uint32_t waiter, uint64_t ms)
{
    FEED(feed, usage, .thread = waiter, .resource = lock, .contentions = 1, .wait_ns = ms * MS);
    FEED(feed, blame, .resource = lock, .holder = holder, .waiter = waiter, .time_ns = ms * MS,
         .cause = lock == GIL ? WH_CAUSE_STALL : WH_CAUSE_HOLD);
}

static void waiting(struct feed *feed, uint32_t thread, uint32_t lock, uint32_t holder, bool timed)
{
    FEED(feed, open_wait, .thread = thread, .resource = lock, .instance = lock, .holder = holder,
         .state = WH_LOCK_WAIT, .start_ns = BOOT_NS + MS, .timed = timed);
}

static const struct wh_finding *only_finding(const struct wh_report *report, const char *kind)
{
    assert_int_equal(report->findings->len, 1);
    const struct wh_finding *finding = report->findings->pdata[0];
    assert_string_equal(finding->kind, kind);
    return finding;
}

static void assert_parties(const struct wh_parties *parties, const char *expected)
{
    g_autofree char *names = wh_name_parties(parties);
    assert_string_equal(names, expected);
}

static guint findings_for_a_wait(uint64_t wait_ms, uint64_t run_ms, uint64_t longest_ms)
{
    struct feed feed = started(run_ms);
    blame(&feed, OUTER, A, B, wait_ms);
    FEED(&feed, wait, .thread = B, .resource = OUTER, .start_ns = BOOT_NS + MS,
         .duration_ns = longest_ms * MS);
    g_autoptr(wh_report) report = feed_exit(&feed);
    return report->findings->len;
}

static void a_wait_must_matter_by_itself_and_to_its_victim(G_GNUC_UNUSED void **state)
{
    assert_int_equal(findings_for_a_wait(40, 100, 10), 0);
    assert_int_equal(findings_for_a_wait(60, 1000, 10), 1);
    assert_int_equal(findings_for_a_wait(400, 10000, 10), 0);
    assert_int_equal(findings_for_a_wait(400, 10000, 150), 1);
}

static void a_brief_holder_is_no_culprit(G_GNUC_UNUSED void **state)
{
    struct feed feed = started(1000);
    blame(&feed, OUTER, A, B, 900);
    blame(&feed, OUTER, B, C, 60);
    g_autoptr(wh_report) report = feed_exit(&feed);
    const struct wh_finding *finding = only_finding(report, "lock_contention");
    assert_parties(&finding->culprits, "a");
    assert_parties(&finding->victims, "b and c");
    assert_int_equal(finding->cost_ns, 960 * MS);
}

static void blame_moves_to_the_root_of_a_chain(G_GNUC_UNUSED void **state)
{
    struct feed feed = started(1000);
    blame(&feed, INNER, A, B, 500);
    blame(&feed, OUTER, B, C, 510);
    FEED(&feed, blame_sample, .resource = OUTER, .holder = B, .state = WH_LOCK_WAIT,
         .activity = WH_DOING_WAIT, .waits_for = INNER, .count = 50, .time_ns = 500 * MS);
    g_autoptr(wh_report) report = feed_exit(&feed);
    const struct wh_finding *finding = only_finding(report, "lock_contention");
    assert_parties(&finding->culprits, "a");
    assert_parties(&finding->victims, "b and c");
    assert_int_equal(finding->cost_ns, 1010 * MS);
}

static void a_thread_does_not_hold_itself_up_at_a_queue(G_GNUC_UNUSED void **state)
{
    struct feed feed = started(1000);
    FEED(&feed, resource, .resource = QUEUE, .kind = WH_KIND_QUEUE, .name = "inbox", .capacity = 1);
    FEED(&feed, usage, A, QUEUE, WH_OP_GET, .acquisitions = 1, .wait_ns = 300 * MS, .held_ns = MS,
         .returns = 1);
    FEED(&feed, usage, A, QUEUE, WH_OP_PUT, .acquisitions = 2, .wait_ns = 300 * MS);
    FEED(&feed, usage, B, QUEUE, WH_OP_GET, .acquisitions = 1);
    g_autoptr(wh_report) report = feed_exit(&feed);
    assert_parties(&only_finding(report, "queue_full")->culprits, "b");
}

static guint findings_for_a_last_turn(uint64_t cpu_ms)
{
    struct feed feed = started(1000);
    TOTALS(&feed, .thread = A, .ended = true, .gil_held_ns = 200 * MS, .cpu_ns = cpu_ms * MS);
    FEED(&feed, usage, .thread = B, .resource = GIL, .contentions = 1, .wait_ns = 200 * MS);
    FEED(&feed, blame, .resource = GIL, .holder = A, .waiter = B, .time_ns = 200 * MS);
    g_autoptr(wh_report) report = feed_exit(&feed);
    return report->findings->len;
}

static void a_thread_that_hardly_ran_took_no_long_turn(G_GNUC_UNUSED void **state)
{
    assert_int_equal(findings_for_a_last_turn(200), 1);
    assert_int_equal(findings_for_a_last_turn(1), 0);
}

static guint findings_for_stalls(uint64_t core_wait_ms)
{
    struct feed feed = started(1000);
    TOTALS(&feed, .thread = A, .cpu_ns = 20 * MS, .core_wait_ns = core_wait_ms * MS);
    blame(&feed, GIL, A, B, 300);
    g_autoptr(wh_report) report = feed_exit(&feed);
    return report->findings->len;
}

static void a_holder_without_a_core_is_no_stall(G_GNUC_UNUSED void **state)
{
    assert_int_equal(findings_for_stalls(0), 1);
    assert_int_equal(findings_for_stalls(290), 0);
}

static struct wh_report *cycle(int keyframes, bool timed)
{
    struct feed feed = started(500);
    for (int i = 0; i < keyframes; i++) {
        keyframe(&feed, 600 + 100 * i);
        waiting(&feed, A, INNER, B, timed);
        waiting(&feed, B, OUTER, A, false);
        waiting(&feed, C, OUTER, A, false);
    }
    return feed_exit(&feed);
}

static void a_cycle_must_stand_and_have_no_timeout(G_GNUC_UNUSED void **state)
{
    g_autoptr(wh_report) standing = cycle(2, false);
    const struct wh_finding *finding = only_finding(standing, "deadlock");
    assert_parties(&finding->culprits, "a and b");
    assert_parties(&finding->victims, "c");

    g_autoptr(wh_report) glimpsed = cycle(1, false);
    assert_int_equal(glimpsed->findings->len, 0);
    g_autoptr(wh_report) timed = cycle(2, true);
    assert_int_equal(timed->findings->len, 0);
}

static void a_crowd_of_victims_is_counted_and_not_listed(G_GNUC_UNUSED void **state)
{
    struct feed feed = started(1000);
    for (uint32_t thread = 100; thread < 100 + CROWD; thread++) {
        FEED(&feed, thread, .thread = thread, .tid = thread, .name = "request");
        TOTALS(&feed, .thread = thread, .start_ns = BOOT_NS + 990 * MS, .ended = true);
        blame(&feed, OUTER, A, thread, 5);
    }
    g_autoptr(wh_report) report = feed_exit(&feed);
    const struct wh_finding *finding = only_finding(report, "lock_contention");
    assert_parties(&finding->victims, "request, request and 99,998 more");
    assert_in_range(finding->victims.list->len, 1, 256);
    assert_int_equal(finding->cost_ns, 5 * MS * CROWD);
}

/* Of a second on one core, in which `threads` were always ready and got `cpu_ms` in all. */
static void assert_shortage(uint32_t threads, uint64_t cpu_ms, struct wh_load_event load,
                            const char *cause, bool advises_fewer)
{
    struct feed feed = started(1000);
    uint64_t cpu_ns = cpu_ms * MS / threads;
    for (uint32_t thread = A; thread < A + threads; thread++)
        TOTALS(&feed, .thread = thread, .cpu_ns = cpu_ns, .core_wait_ns = 1000 * MS - cpu_ns);
    FEED(&feed, load, 1000 * MS, 1, cpu_ms * MS, load.busy_ns, load.quota_millicores,
         load.throttled_ns);
    g_autoptr(wh_report) report = feed_exit(&feed);
    assert_true(wh_lacked_cores(first_process(report)));
    g_autofree char *words = wh_explain_shortage(first_process(report));
    assert_true(g_str_has_prefix(words, cause));
    assert_int_equal(strstr(words, "run fewer") != NULL, advises_fewer);
}

static void only_its_own_demand_is_a_reason_to_run_fewer(G_GNUC_UNUSED void **state)
{
    struct wh_load_event busy = {.busy_ns = 1000 * MS};
    struct wh_load_event quota = {
        .busy_ns = 200 * MS, .quota_millicores = 200, .throttled_ns = 800 * MS};
    assert_shortage(3, 990, busy, "On average 3.0", true);
    assert_shortage(3, 300, busy, "The machine was busy", false);
    assert_shortage(1, 300, busy, "The machine was busy", false);
    assert_shortage(3, 200, quota, "Its cgroup used up a quota of 0.2 cores", false);
    assert_shortage(3, 990, (struct wh_load_event){0}, "The cause is unknown", false);
}

static void a_holder_past_the_limit_on_threads_is_unknown(G_GNUC_UNUSED void **state)
{
    struct feed feed = started(1000);
    FEED(&feed, notice, WH_LIMIT_THREADS, 1);
    for (uint32_t thread = A; thread <= B; thread++)
        FEED(&feed, usage, thread, OUTER, .acquisitions = 1, .contentions = 1, .wait_ns = 500 * MS);
    g_autoptr(wh_report) report = feed_exit(&feed);
    const struct wh_finding *finding = only_finding(report, "lock_contention");
    assert_int_equal(finding->culprits.list->len, 0);
    assert_non_null(strstr(finding->advice, "threads that were not traced"));
}

static void a_partial_report_gives_no_all_clear(G_GNUC_UNUSED void **state)
{
    struct feed feed = started(1000);
    FEED(&feed, notice, WH_LIMIT_THREADS, 1);
    g_autoptr(wh_report) report = feed_exit(&feed);
    g_autofree char *text = report_text(report, (struct wh_text_options){0});
    assert_non_null(strstr(text, "Findings\nUnknown: "));
}

static void what_a_rule_judged_is_not_unexplained(G_GNUC_UNUSED void **state)
{
    struct feed feed = started(1000);
    FEED(&feed, resource, .resource = QUEUE, .kind = WH_KIND_QUEUE, .name = "inbox", .capacity = 1);
    TOTALS(&feed, .thread = A, .queue_wait_ns = 1000 * MS);
    FEED(&feed, usage, A, QUEUE, WH_OP_GET, .wait_ns = 990 * MS);
    FEED(&feed, wait_tally, A, QUEUE, WH_OP_GET, .time_ns = 990 * MS);
    FEED(&feed, usage, A, QUEUE, WH_OP_PUT, .wait_ns = 10 * MS);
    FEED(&feed, wait_tally, A, QUEUE, WH_OP_PUT, .time_ns = 10 * MS);
    TOTALS(&feed, .thread = B, .core_wait_ns = 1000 * MS);
    g_autoptr(wh_report) report = feed_exit(&feed);
    g_autoptr(wh_unexplained) unexplained = wh_unexplained_of(report->recording, report->findings);
    assert_int_equal(unexplained->time_ns, (990 + 1000) * MS); /* a's get, and all of c's time */
}

static bool is_inconsistent(uint64_t blamed_ms)
{
    struct feed feed = started(1000);
    FEED(&feed, usage, .thread = B, .resource = OUTER, .wait_ns = 300 * MS);
    FEED(&feed, blame, .resource = OUTER, .holder = A, .waiter = B, .time_ns = blamed_ms * MS);
    g_autoptr(wh_report) report = feed_exit(&feed);
    return has_notice(report, "inconsistent");
}

static void blame_beyond_the_wait_is_inconsistent(G_GNUC_UNUSED void **state)
{
    assert_false(is_inconsistent(301));
    assert_true(is_inconsistent(600));
}

static void a_stop_is_no_stall(G_GNUC_UNUSED void **state)
{
    struct feed feed = started(1000);
    blame(&feed, GIL, A, B, 805);
    FEED(&feed, wait, .thread = B, .resource = GIL, .start_ns = BOOT_NS + 95 * MS,
         .duration_ns = 805 * MS);
    FEED(&feed, stop, BOOT_NS + 100 * MS, 800 * MS);
    g_autoptr(wh_report) report = feed_exit(&feed);
    assert_int_equal(report->findings->len, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wait_must_matter_by_itself_and_to_its_victim),
        cmocka_unit_test(a_brief_holder_is_no_culprit),
        cmocka_unit_test(blame_moves_to_the_root_of_a_chain),
        cmocka_unit_test(a_thread_does_not_hold_itself_up_at_a_queue),
        cmocka_unit_test(a_thread_that_hardly_ran_took_no_long_turn),
        cmocka_unit_test(a_holder_without_a_core_is_no_stall),
        cmocka_unit_test(a_cycle_must_stand_and_have_no_timeout),
        cmocka_unit_test(a_crowd_of_victims_is_counted_and_not_listed),
        cmocka_unit_test(only_its_own_demand_is_a_reason_to_run_fewer),
        cmocka_unit_test(a_holder_past_the_limit_on_threads_is_unknown),
        cmocka_unit_test(a_partial_report_gives_no_all_clear),
        cmocka_unit_test(what_a_rule_judged_is_not_unexplained),
        cmocka_unit_test(blame_beyond_the_wait_is_inconsistent),
        cmocka_unit_test(a_stop_is_no_stall),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
