/* Folding, naming and the figures of locks and queues. */
#include "analysis/model/ledger/sums.h"
#include "probes/buckets.h"
#include "tests/unit/feed.h"

#define THREADING "/usr/lib/python3.13/threading.py"

static struct feed started(const struct wh_analysis_options *options)
{
    struct feed feed = feed_new(options);
    feed_start(&feed, (const char *[]){"a", "b", NULL});
    feed_end(&feed, WH_REASON_PERIODIC);
    feed_begin(&feed, 1000, false);
    TOTALS(&feed, .thread = 1);
    TOTALS(&feed, .thread = 2);
    return feed;
}

static void locks_of_one_line_fold_whoever_called(G_GNUC_UNUSED void **state)
{
    struct feed feed = started(NULL);
    feed_frame(&feed, 2, 0, "/app/main.py", 5, "main");
    feed_frame(&feed, 3, 0, "/app/main.py", 6, "main");
    feed_frame(&feed, 4, 2, "/app/bank.py", 9, "__init__");
    feed_frame(&feed, 5, 3, "/app/bank.py", 9, "__init__");
    feed_frame(&feed, 6, 2, THREADING, 100, "RLock");
    feed_frame(&feed, 7, 3, THREADING, 100, "RLock");
    for (uint32_t site = 4; site <= 7; site++) {
        FEED(&feed, resource, .resource = site, .kind = WH_KIND_LOCK, .site = site,
             .instances = 10);
        FEED(&feed, usage, .thread = 1, .resource = site, .acquisitions = 3, .wait_ns = MS);
        FEED(&feed, blame, .resource = site, .holder = 2, .waiter = 1, .time_ns = MS);
    }
    g_autoptr(wh_report) report = feed_exit(&feed);
    const struct wh_process *process = first_process(report);
    assert_int_equal(process->resources->len, 3);
    const struct wh_resource *bank = resource_labelled(process, "Lock at bank.py:9");
    assert_int_equal(bank->instances, 20);
    assert_int_equal(bank->total[WH_OP_ACQUIRE].acquisitions, 6);
    assert_int_equal(bank->usages->len, 1);
    assert_int_equal(bank->blames->len, 1);
    assert_int_equal(((struct wh_blockage *)process->blockages->pdata[0])->time_ns, 2 * MS);
    assert_int_equal(resource_labelled(process, "Lock at main.py:6")->instances, 10);
}

static void the_telling_frame_is_chosen(G_GNUC_UNUSED void **state)
{
    struct feed feed = started(NULL);
    feed_frame(&feed, 2, 0, "/venv/bin/serve", 8, "<module>");
    feed_frame(&feed, 3, 2, "/venv/lib/python3.13/site-packages/web/pool.py", 20, "run");
    feed_frame(&feed, 4, 3, THREADING, 30, "wait");
    feed_frame(&feed, 5, 3, "/app/shop/__init__.py", 1, "<module>");
    feed_frame(&feed, 6, 5, "/usr/lib/python3.13/logging/__init__.py", 40, "<module>");
    FEED(&feed, resource, .resource = 1, .kind = WH_KIND_LOCK, .site = 4);
    FEED(&feed, resource, .resource = 2, .kind = WH_KIND_LOCK, .site = 6);
    g_autoptr(wh_report) report = feed_exit(&feed);
    const struct wh_process *process = first_process(report);
    g_autofree char *served =
        wh_stack_describe(resource_labelled(process, "Lock at web/pool.py:20")->site);
    assert_string_equal(served, "web/pool.py:20 in run (threading.py:30 in wait)");
    const struct wh_stack *site =
        resource_labelled(process, "Lock at logging/__init__.py:40")->site;
    g_autofree char *importer = wh_frame_place(wh_stack_user_frame(site));
    assert_string_equal(importer, "shop/__init__.py:1");
}

static void a_package_that_wraps_every_thread_tells_nothing(G_GNUC_UNUSED void **state)
{
    struct feed feed = started(NULL);
    feed_frame(&feed, 2, 0, "/venv/lib/python3.13/site-packages/shell/kernel.py", 7, "wrapper");
    feed_frame(&feed, 3, 2, THREADING, 30, "run");
    feed_frame(&feed, 4, 3, "/usr/lib/python3.13/concurrent/futures/thread.py", 90, "_worker");
    FEED(&feed, resource, .resource = 1, .kind = WH_KIND_LOCK, .site = 4);
    g_autoptr(wh_report) report = feed_exit(&feed);
    assert_non_null(
        resource_labelled(first_process(report), "Lock at concurrent/futures/thread.py:90"));
}

static void a_condition_wait_is_no_contention(G_GNUC_UNUSED void **state)
{
    struct feed feed = started(NULL);
    FEED(&feed, resource, .resource = 1, .kind = WH_KIND_RLOCK, .name = "lock");
    FEED(&feed, usage, .thread = 1, .resource = 1, .op = WH_OP_WAIT, .contentions = 1,
         .wait_ns = MS);
    g_autoptr(wh_report) report = feed_exit(&feed);
    const struct wh_resource *lock = resource_labelled(first_process(report), "lock");
    assert_int_equal(lock->wait_ns + lock->contentions, 0);
    assert_int_equal(lock->total[WH_OP_WAIT].wait_ns, MS);
}

static void percentiles_are_close(G_GNUC_UNUSED void **state)
{
    struct wh_histogram histogram = {.longest_ns = 1000 * MS};
    for (uint64_t i = 0; i < 1000; i++)
        wh_histogram_add(&histogram, wh_bucket_of((i * 37 % 1000 + 1) * MS), 1);
    wh_histogram_finish(&histogram);
    assert_in_range(histogram.median_ns, 465 * MS, 535 * MS);
    assert_in_range(histogram.p99_ns, 920 * MS, 1000 * MS);
    wh_histogram_clear(&histogram);
}

static void a_queue_has_depth_and_stay(G_GNUC_UNUSED void **state)
{
    struct feed feed = started(&(struct wh_analysis_options){.keep_timeline = true});
    for (uint32_t id = 1; id <= 2; id++) {
        FEED(&feed, resource, .resource = id, .kind = WH_KIND_QUEUE, .name = "jobs", .capacity = 4);
        FEED(&feed, usage, .thread = 1, .resource = id, .op = WH_OP_PUT, .acquisitions = 50);
        FEED(&feed, queue_tally, .resource = id, .depth = 3, .max_depth = 4, .stay_ns = 1500 * MS,
             .full_ns = 125 * MS);
    }
    g_autoptr(wh_report) report = feed_exit(&feed);
    const struct wh_queue_totals *queue = &resource_labelled(first_process(report), "jobs")->queue;
    assert_int_equal(queue->mean_stay_ns, 30 * MS);
    assert_float_equal(queue->mean_depth, 3, 1e-6);
    assert_float_equal(queue->full_share, 0.25, 1e-6);
    assert_int_equal(g_array_index(queue->depths, struct wh_depth, 1).depth, 6);
    assert_int_equal(thread_named(first_process(report), "a")->mixes->len, 1);
}

static void only_the_worst_examples_are_kept(G_GNUC_UNUSED void **state)
{
    struct feed feed = started(NULL);
    FEED(&feed, resource, .resource = 1, .kind = WH_KIND_LOCK, .name = "lock");
    FEED(&feed, wait, .thread = 2, .resource = 1, .start_ns = BOOT_NS, .duration_ns = 1);
    for (uint64_t i = 0; i < 5000; i++)
        FEED(&feed, wait, .thread = 1, .resource = 1, .start_ns = BOOT_NS,
             .duration_ns = 2 + i * 37 % 5000);
    g_autoptr(wh_report) report = feed_exit(&feed);
    const GArray *waits = resource_labelled(first_process(report), "lock")->worst_waits;
    assert_int_equal(waits->len, WH_WORST_KEPT + 1);
    assert_int_equal(g_array_index(waits, struct wh_example, 0).duration_ns, 5001);
    assert_string_equal(g_array_index(waits, struct wh_example, WH_WORST_KEPT).actor->name, "b");
    assert_int_equal(first_process(report)->timeline->len, 0);
}

static void sums_stay_exact_as_their_table_grows(G_GNUC_UNUSED void **state)
{
    enum {
        KEYS = 1000,
        ROUNDS = 3
    };
    struct wh_sums *sums = wh_sums_new();
    for (uint32_t i = 0; i < KEYS * ROUNDS; i++)
        wh_sums_add(sums, &(struct wh_sum){{.type = 1, .other = i % KEYS}, 1, i % KEYS});
    struct wh_sum all[KEYS] = {0};
    size_t at = 0;
    for (const struct wh_sum *sum; (sum = wh_sums_next(sums, &at));) {
        all[sum->key.other].count += sum->count;
        all[sum->key.other].time_ns += sum->time_ns;
    }
    for (uint32_t key = 0; key < KEYS; key++) {
        assert_int_equal(all[key].count, ROUNDS);
        assert_int_equal(all[key].time_ns, ROUNDS * key);
    }
    wh_sums_free(sums);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(locks_of_one_line_fold_whoever_called),
        cmocka_unit_test(the_telling_frame_is_chosen),
        cmocka_unit_test(a_package_that_wraps_every_thread_tells_nothing),
        cmocka_unit_test(a_condition_wait_is_no_contention),
        cmocka_unit_test(percentiles_are_close),
        cmocka_unit_test(a_queue_has_depth_and_stay),
        cmocka_unit_test(only_the_worst_examples_are_kept),
        cmocka_unit_test(sums_stay_exact_as_their_table_grows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
