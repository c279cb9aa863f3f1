/* The stories of requests, from evidence that is whole, thinned or absurd. */
#include "analysis/requests/digest.h"
#include "analysis/requests/telling.h"
#include "tests/unit/feed.h"

enum {
    VICTIM = 1,
    HOLDER,
    BUSY,
    LOCK = 10,
    OTHER_LOCK,
    JOBS,
    GIL,
    LINE = 20,
    IN_GET,
};

#define DURING(from_ms, to_ms) .start_ns = BOOT_NS + (from_ms)*MS, ((to_ms) - (from_ms)) * MS

static void keyframe(struct feed *feed, uint64_t at_ms)
{
    feed_end(feed, WH_REASON_PERIODIC);
    feed_begin(feed, at_ms, false);
    for (uint32_t thread = VICTIM; thread <= BUSY; thread++)
        TOTALS(feed, .thread = thread);
}

static struct feed started(uint64_t at_ms)
{
    struct feed feed = feed_new(NULL);
    feed_start(&feed, (const char *[]){"victim", "holder", "busy", NULL});
    FEED(&feed, process, .sample_hz = 100, .follows_requests = true);
    FEED(&feed, resource, LOCK, WH_KIND_LOCK, "lock", .instances = 1);
    FEED(&feed, resource, OTHER_LOCK, WH_KIND_LOCK, "other", .instances = 1);
    feed_frame(&feed, LINE, 0, "app.py", LINE, "export");
    keyframe(&feed, at_ms);
    return feed;
}

static void count(struct feed *feed, uint64_t ms)
{
    FEED(feed, request_tally, "GET /item", .count = 1, ms * MS, ms * MS, ms * MS,
         LIST(wh_fine_bucket_of(ms * MS)), LIST(1));
}

static struct wh_digest *digest_of(const struct wh_report *report)
{
    struct wh_digest *digest =
        wh_digest_new(report->recording, &(struct wh_digest_options){.slowest = 1});
    assert_int_equal(digest->slowest->len, 1);
    const struct wh_digest_request *slowest = (void *)digest->slowest->data;
    uint64_t sum_ns = 0;
    WH_EACH_IN (const struct wh_request_part, part, slowest->story)
        sum_ns += part->time_ns;
    assert_int_equal(sum_ns, slowest->request->duration_ns);
    return digest;
}

static const struct wh_request_part *part_of(const struct wh_digest *digest, guint index)
{
    const GArray *story = g_array_index(digest->slowest, struct wh_digest_request, 0).story;
    assert_in_range(index, 0, story->len - 1);
    return &g_array_index(story, struct wh_request_part, index);
}

static void a_wait_that_was_thinned_keeps_its_size(G_GNUC_UNUSED void **state)
{
    struct feed feed = started(100);
    count(&feed, 50);
    FEED(&feed, request, VICTIM, 1, "GET /item", DURING(10, 60), .gil_held_ns = 10 * MS,
         .lock_wait_ns = 40 * MS, .resources = LIST(LOCK), LIST(WH_LOCK_WAIT), LIST(40000));
    g_autoptr(wh_report) report = feed_exit(&feed);
    g_autoptr(wh_digest) digest = digest_of(report);
    assert_string_equal(part_of(digest, 0)->resource->label, "lock");
    assert_int_equal(part_of(digest, 0)->time_ns, 40 * MS);
    assert_int_equal(part_of(digest, 0)->culprits->len, 0);
    assert_int_equal(part_of(digest, 1)->state, WH_GIL_HELD);
}

static void figures_that_contradict_each_other_still_add_up(G_GNUC_UNUSED void **state)
{
    struct feed feed = started(100);
    count(&feed, 50);
    FEED(&feed, request, VICTIM, 1, "GET /item", DURING(10, 60), .queued_ns = 20 * MS, .queue = 99,
         .gil_held_ns = UINT64_MAX, .sync_wait_ns = UINT64_MAX, .resources = LIST(99, LOCK),
         LIST(200, WH_SYNC_WAIT, 1), LIST(1, UINT32_MAX), .responder = 77);
    g_autoptr(wh_report) report = feed_exit(&feed);
    g_autoptr(wh_digest) digest = digest_of(report);
    assert_int_equal(part_of(digest, 0)->time_ns, 30 * MS);
}

/* The request falls between the slices that are kept, and none of its waits is among the worst. */
static void the_slowest_keeps_its_culprit_in_a_long_history(G_GNUC_UNUSED void **state)
{
    struct feed feed = started(100);
    keyframe(&feed, 300);
    for (uint64_t ms = 250; ms < 290; ms++) {
        FEED(&feed, wait, VICTIM, LOCK, LOCK, WH_OP_ACQUIRE, WH_LOCK_WAIT, DURING(ms, ms + 1),
             .waker = HOLDER);
        FEED(&feed, hold, HOLDER, LOCK, LOCK, DURING(ms, ms + 1), MS, LINE);
    }
    count(&feed, 40);
    FEED(&feed, request, VICTIM, 1, "GET /item", DURING(250, 290), .lock_wait_ns = 40 * MS);
    FEED(&feed, service, HOLDER, 2, "GET /export", DURING(245, 295));
    for (uint64_t at_ms = 400; at_ms <= 8000; at_ms += 100) {
        keyframe(&feed, at_ms);
        for (uint64_t i = 0; i < 5000; i++)
            FEED(&feed, wait, BUSY, OTHER_LOCK, OTHER_LOCK, WH_OP_ACQUIRE, WH_LOCK_WAIT,
                 .start_ns = BOOT_NS + (at_ms - 100) * MS + i * 20000, 10000);
    }
    g_autoptr(wh_report) report = feed_exit(&feed);
    assert_true(first_process(report)->history.slices.period_ns > WH_SLICE_NS);
    g_autoptr(wh_digest) digest = digest_of(report);
    const struct wh_request_culprit *culprit = (void *)part_of(digest, 0)->culprits->data;
    assert_non_null(culprit);
    assert_string_equal(culprit->party.request, "GET /export");
    assert_int_equal(culprit->party.time_ns, 40 * MS);
}

/* The words for a request that sat in `jobs` from 10 to 50 ms, until the victim took it. */
static char *describe_queueing(struct feed *feed)
{
    FEED(feed, resource, JOBS, WH_KIND_QUEUE, "jobs", .instances = 1);
    count(feed, 50);
    FEED(feed, request, VICTIM, 1, "GET /item", DURING(10, 60), .queued_ns = 40 * MS,
         .queue = JOBS);
    g_autoptr(wh_report) report = feed_exit(feed);
    g_autoptr(wh_digest) digest = digest_of(report);
    return wh_describe_part(part_of(digest, 0));
}

static void a_worker_on_its_way_to_the_item_is_no_culprit(G_GNUC_UNUSED void **state)
{
    struct feed feed = started(100);
    feed_frame(&feed, IN_GET, 0, "/usr/lib/python3.11/queue.py", 171, "get");
    FEED(&feed, sample, .thread = VICTIM, .stack = IN_GET, .state = WH_BLOCKED, .count = 4,
         .time_ns = 40 * MS, .start_ns = BOOT_NS + 10 * MS);
    g_autofree char *words = describe_queueing(&feed);
    assert_string_equal(words, "queued in jobs");
}

static void whoever_keeps_the_gil_from_that_worker_is_one(G_GNUC_UNUSED void **state)
{
    struct feed feed = started(100);
    FEED(&feed, resource, GIL, WH_KIND_GIL, .instances = 1);
    FEED(&feed, wait, VICTIM, GIL, GIL, WH_OP_ACQUIRE, WH_GIL_WAIT, DURING(10, 50),
         .waker = HOLDER);
    FEED(&feed, hold, HOLDER, GIL, GIL, DURING(10, 50), 40 * MS, LINE);
    FEED(&feed, service, HOLDER, 2, "GET /export", DURING(5, 55));
    g_autofree char *words = describe_queueing(&feed);
    assert_string_equal(words, "queued in jobs, behind GET /export at app.py:20");
}

static void its_earlier_work_that_is_no_request_is_called_so(G_GNUC_UNUSED void **state)
{
    struct feed feed = started(100);
    FEED(&feed, sample, .thread = VICTIM, .stack = LINE, .state = WH_BLOCKED, .count = 4,
         .time_ns = 40 * MS, .start_ns = BOOT_NS + 10 * MS);
    g_autofree char *words = describe_queueing(&feed);
    assert_string_equal(words, "queued in jobs, behind other work in victim at app.py:20");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wait_that_was_thinned_keeps_its_size),
        cmocka_unit_test(figures_that_contradict_each_other_still_add_up),
        cmocka_unit_test(the_slowest_keeps_its_culprit_in_a_long_history),
        cmocka_unit_test(a_worker_on_its_way_to_the_item_is_no_culprit),
        cmocka_unit_test(whoever_keeps_the_gil_from_that_worker_is_one),
        cmocka_unit_test(its_earlier_work_that_is_no_request_is_called_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
