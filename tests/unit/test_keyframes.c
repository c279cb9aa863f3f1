/* Baselines, losses, repeats, and what is open. */
#include "tests/unit/feed.h"

static const char *const NAMES[] = {"a", "b", NULL};

static struct feed started(void)
{
    struct feed feed = feed_new(NULL);
    feed_start(&feed, NAMES);
    FEED(&feed, resource, .resource = 1, .kind = WH_KIND_LOCK, .name = "lock");
    feed_end(&feed, WH_REASON_PERIODIC);
    return feed;
}

/* Thread "a" has waited for the lock half the time, all of it for "b". */
static void body(struct feed *feed, uint64_t at_ms, bool full)
{
    feed_begin(feed, at_ms, full);
    if (full) {
        FEED(feed, thread, .thread = 1, .name = "a");
        FEED(feed, thread, .thread = 2, .name = "b");
        FEED(feed, resource, .resource = 1, .kind = WH_KIND_LOCK, .name = "lock");
    }
    TOTALS(feed, .thread = 1, .lock_wait_ns = at_ms * MS / 2);
    TOTALS(feed, .thread = 2);
    FEED(feed, usage, .thread = 1, .resource = 1, .wait_ns = at_ms * MS / 2);
    FEED(feed, blame, .resource = 1, .holder = 2, .waiter = 1, .time_ns = 50 * MS);
}

static void keyframe(struct feed *feed, uint64_t at_ms, bool full, enum wh_reason reason)
{
    body(feed, at_ms, full);
    feed_end(feed, reason);
}

static void assert_covers(const struct wh_report *report, uint64_t duration_ms, uint64_t blame_ms)
{
    const struct wh_process *process = first_process(report);
    const struct wh_resource *lock = resource_labelled(process, "lock");
    assert_int_equal(report->recording->duration_ns, duration_ms * MS);
    assert_int_equal(thread_named(process, "a")->time_ns[WH_LOCK_WAIT], duration_ms * MS / 2);
    assert_int_equal(lock->wait_ns, duration_ms * MS / 2);
    assert_int_equal(lock->wait_ns - lock->unattributed_ns, blame_ms * MS);
}

static void a_late_attach_starts_at_the_first_full_keyframe(G_GNUC_UNUSED void **state)
{
    struct feed feed = feed_new(NULL);
    feed.envelope.origin.seq = 5000;
    keyframe(&feed, 900, false, WH_REASON_PERIODIC);
    keyframe(&feed, 1000, true, WH_REASON_PERIODIC);
    keyframe(&feed, 1100, false, WH_REASON_EXIT);
    g_autoptr(wh_report) report = feed_report(&feed);
    assert_covers(report, 100, 50);
    assert_int_equal(report->recording->notices->len, 0);
}

static void a_cut_off_keyframe_counts_for_nothing(G_GNUC_UNUSED void **state)
{
    struct feed feed = started();
    keyframe(&feed, 100, false, WH_REASON_PERIODIC);
    body(&feed, 200, false);
    g_autoptr(wh_report) report = feed_report(&feed);
    assert_covers(report, 100, 50);
    assert_true(has_notice(report, "no_end"));
}

static void totals_catch_up_after_a_loss_that_is_counted_once(G_GNUC_UNUSED void **state)
{
    struct feed feed = started();
    feed.lose = 6;
    keyframe(&feed, 100, false, WH_REASON_PERIODIC);
    keyframe(&feed, 200, false, WH_REASON_EXIT);
    wh_builder_end_trace(feed.builder, 6 + 2); /* two more than the sequence shows */
    g_autoptr(wh_report) report = feed_report(&feed);
    assert_covers(report, 200, 50);
    assert_int_equal(report->recording->lost_events, 8);
    assert_true(report->recording->partial && has_notice(report, "gaps"));
}

static void repeats_are_dropped(G_GNUC_UNUSED void **state)
{
    struct feed feed = started();
    struct feed again = feed;
    keyframe(&feed, 100, false, WH_REASON_PERIODIC);
    wh_builder_begin_trace(feed.builder, 0);
    keyframe(&again, 100, false, WH_REASON_PERIODIC);
    keyframe(&again, 200, false, WH_REASON_EXIT);
    g_autoptr(wh_report) report = feed_report(&feed);
    assert_covers(report, 200, 100);
    assert_false(report->recording->partial);
}

static void separate_recordings_of_a_process_stay_apart(G_GNUC_UNUSED void **state)
{
    struct feed feed = started();
    keyframe(&feed, 100, false, WH_REASON_PERIODIC);
    wh_builder_begin_trace(feed.builder, 0);
    keyframe(&feed, 60000, true, WH_REASON_PERIODIC);
    keyframe(&feed, 60100, false, WH_REASON_EXIT);
    g_autoptr(wh_report) report = feed_report(&feed);
    assert_int_equal(report->recording->processes->len, 2);
    WH_EACH (struct wh_process, process, report->recording->processes)
        assert_int_equal(resource_labelled(process, "lock")->wait_ns, 50 * MS);
}

static void a_pause_splits_a_process_and_a_freeze_does_not(G_GNUC_UNUSED void **state)
{
    for (int paused = 0; paused <= 1; paused++) {
        struct feed feed = started();
        keyframe(&feed, 100, false, WH_REASON_PERIODIC);
        feed.fresh = paused;
        keyframe(&feed, 5000, true, WH_REASON_PERIODIC);
        keyframe(&feed, 5100, false, WH_REASON_EXIT);
        g_autoptr(wh_report) report = feed_report(&feed);
        assert_int_equal(report->recording->processes->len, 1 + paused);
        assert_int_equal(report->recording->notices->len, paused);
        assert_int_equal(has_notice(report, "paused"), paused);
    }
}

static void scraps_from_before_an_overwrite_are_no_loss(G_GNUC_UNUSED void **state)
{
    struct feed feed = feed_new(NULL);
    wh_builder_begin_trace(feed.builder, BOOT_NS + 5000 * MS);
    keyframe(&feed, 0, true, WH_REASON_PERIODIC);
    feed.envelope.origin.seq += 300;
    keyframe(&feed, 5000, true, WH_REASON_PERIODIC);
    keyframe(&feed, 5100, false, WH_REASON_PERIODIC);
    g_autoptr(wh_report) report = feed_report(&feed);
    assert_covers(report, 100, 50);
    assert_false(report->recording->partial);
}

static void one_damaged_sequence_number_hides_nothing(G_GNUC_UNUSED void **state)
{
    struct feed feed = started();
    feed.envelope.origin.seq += 1 << 30;
    feed_begin(&feed, 50, false);
    feed.envelope.origin.seq -= 1 << 30;
    keyframe(&feed, 100, false, WH_REASON_EXIT);
    g_autoptr(wh_report) report = feed_report(&feed);
    assert_covers(report, 100, 50);
    assert_int_equal(report->recording->lost_events, 0);
    assert_true(has_notice(report, "inconsistent"));
}

static void a_hang_is_kept_after_it_is_broken(G_GNUC_UNUSED void **state)
{
    struct feed feed = started();
    for (uint64_t at_ms = 100; at_ms <= 500; at_ms += 100) {
        body(&feed, at_ms, false);
        FEED(&feed, open_wait, .thread = 1, .resource = 1, .instance = 9, .holder = 2,
             .start_ns = BOOT_NS + 20 * MS);
        feed_end(&feed, WH_REASON_PERIODIC);
    }
    keyframe(&feed, 600, false, WH_REASON_PERIODIC);
    keyframe(&feed, 700, false, WH_REASON_EXIT);
    g_autoptr(wh_report) report = feed_report(&feed);
    const GPtrArray *moments = first_process(report)->moments;
    assert_int_equal(moments->len, 2);
    const struct wh_moment *hang = moments->pdata[0];
    const struct wh_open *wait = &g_array_index(hang->waits, struct wh_open, 0);
    assert_int_equal(wait->keyframes, 5);
    assert_int_equal(wait->start_ns, 20 * MS);
    assert_int_equal(wait->duration_ns, 480 * MS);
    assert_ptr_equal(wait->resource, resource_labelled(first_process(report), "lock"));
    assert_int_equal(((struct wh_moment *)moments->pdata[1])->waits->len, 0);
}

static void hosts_share_one_clock(G_GNUC_UNUSED void **state)
{
    struct feed late = feed_new(NULL);
    struct feed early = feed_other_process(&late, 200);
    late.envelope.clock_offset_ns = 90000 * (int64_t)MS;
    keyframe(&late, 0, true, WH_REASON_PERIODIC);
    keyframe(&late, 100, false, WH_REASON_EXIT);
    keyframe(&early, 60000, true, WH_REASON_PERIODIC);
    keyframe(&early, 60100, false, WH_REASON_EXIT);
    g_autoptr(wh_report) report = feed_report(&late);
    assert_int_equal(first_process(report)->pid, 200);
    assert_int_equal(thread_named(report->recording->processes->pdata[1], "a")->start_ns,
                     30000 * MS);
    assert_int_equal(report->recording->duration_ns, 30100 * MS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_late_attach_starts_at_the_first_full_keyframe),
        cmocka_unit_test(a_cut_off_keyframe_counts_for_nothing),
        cmocka_unit_test(totals_catch_up_after_a_loss_that_is_counted_once),
        cmocka_unit_test(repeats_are_dropped),
        cmocka_unit_test(separate_recordings_of_a_process_stay_apart),
        cmocka_unit_test(a_pause_splits_a_process_and_a_freeze_does_not),
        cmocka_unit_test(scraps_from_before_an_overwrite_are_no_loss),
        cmocka_unit_test(one_damaged_sequence_number_hides_nothing),
        cmocka_unit_test(a_hang_is_kept_after_it_is_broken),
        cmocka_unit_test(hosts_share_one_clock),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
