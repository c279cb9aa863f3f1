/* The walk from a wait to what it goes back to, and what the findings make of it. */
#include "analysis/explain/totals.h"
#include "analysis/explain/walk.h"
#include "analysis/findings/roots.h"
#include "analysis/findings/unexplained.h"
#include "tests/unit/feed.h"

enum {
    A = 1,
    B,
    C,
    D,
    LOCK = 10,
    QUEUE,
    EVENT,
    POOL,
    GIL,
    LINES = 20, /* a thread is at line LINES + its id, which is also the stack's id */
};

static void keyframe(struct feed *feed, uint64_t at_ms)
{
    feed_end(feed, WH_REASON_PERIODIC);
    feed_begin(feed, at_ms, false);
    for (uint32_t thread = A; thread <= D; thread++)
        TOTALS(feed, .thread = thread);
}

static struct feed started(uint64_t at_ms)
{
    struct feed feed = feed_new(NULL);
    feed_start(&feed, (const char *[]){"a", "b", "c", "d", NULL});
    FEED(&feed, resource, LOCK, WH_KIND_LOCK, "lock", .instances = 1);
    FEED(&feed, resource, QUEUE, WH_KIND_QUEUE, "jobs", .instances = 1);
    FEED(&feed, resource, EVENT, WH_KIND_EVENT, "ready", .instances = 1);
    FEED(&feed, resource, POOL, WH_KIND_SEMAPHORE, "slots", .capacity = 2, .instances = 1);
    FEED(&feed, resource, GIL, WH_KIND_GIL, .instances = 1);
    for (uint32_t thread = A; thread <= D; thread++)
        feed_frame(&feed, LINES + thread, 0, "app.py", LINES + thread, "work");
    keyframe(&feed, at_ms);
    return feed;
}

static enum wh_op op_of(uint32_t resource)
{
    return resource == QUEUE ? WH_OP_GET : resource == EVENT ? WH_OP_WAIT : WH_OP_ACQUIRE;
}

#define DURING(from_ms, to_ms) .start_ns = BOOT_NS + (from_ms)*MS, ((to_ms) - (from_ms)) * MS

static void waited(struct feed *feed, uint32_t thread, uint32_t resource, uint32_t waker,
                   uint64_t from_ms, uint64_t to_ms)
{
    FEED(feed, wait, thread, resource, resource, op_of(resource), DURING(from_ms, to_ms),
         LINES + thread, .waker = waker);
}

/* Its totals, which an example may or may not go with. */
static void tallied(struct feed *feed, uint32_t thread, uint32_t resource, uint32_t waker,
                    uint64_t ms)
{
    FEED(feed, usage, thread, resource, op_of(resource), .contentions = 1, .wait_ns = ms * MS);
    FEED(feed, wait_tally, .thread = thread, resource, op_of(resource), LINES + thread, 1, ms * MS,
         waker, waker ? LINES + waker : 0);
}

static void held(struct feed *feed, uint32_t thread, uint32_t lock, uint64_t from_ms,
                 uint64_t to_ms)
{
    FEED(feed, hold, thread, lock, lock, DURING(from_ms, to_ms));
}

static void worked(struct feed *feed, uint32_t thread, enum wh_state state, uint64_t from_ms,
                   uint64_t to_ms)
{
    FEED(feed, sample, .thread = thread, LINES + thread, state, 1, (to_ms - from_ms) * MS,
         BOOT_NS + from_ms * MS);
}

static struct wh_explanation *explained(const struct wh_report *report, const char *name,
                                        uint64_t from_ms, uint64_t to_ms)
{
    struct wh_explanation *explanation = wh_explanation_new();
    wh_explain(explanation, &thread_named(first_process(report), name)->actor, from_ms * MS,
               to_ms * MS, 1);
    return explanation;
}

/* "a>b ran 60, a>c cycle 40" */
static void assert_parts(const struct wh_explanation *explanation, const char *expected)
{
    static const char *const outcomes[] = {"ran",         "blocked", "gave_up",
                                           "still_waits", "waking",  "no_waker",
                                           "unseen",      "cycle",   "too_long"};
    g_autoptr(GString) text = g_string_new(NULL);
    WH_EACH (const struct wh_part, part, explanation->parts) {
        for (uint32_t i = 0; i < part->length; i++)
            g_string_append_printf(text, "%s%s",
                                   i           ? ">"
                                   : text->len ? ", "
                                               : "",
                                   part->links[i].actor ? part->links[i].actor->name : "*");
        g_string_append_printf(text, " %s %.0f", outcomes[part->outcome],
                               (double)part->time_ns / MS);
    }
    assert_string_equal(text->str, expected);
}

/* Of a's time. It ends the feed. */
static void assert_explained(struct feed *feed, uint64_t from_ms, uint64_t to_ms,
                             const char *expected)
{
    g_autoptr(wh_report) report = feed_exit(feed);
    g_autoptr(wh_explanation) explanation = explained(report, "a", from_ms, to_ms);
    assert_parts(explanation, expected);
}

static void a_chain_is_followed_for_as_long_as_each_link_waited(G_GNUC_UNUSED void **state)
{
    struct feed feed = started(1000);
    waited(&feed, A, EVENT, B, 100, 500);
    waited(&feed, B, QUEUE, C, 0, 400);
    worked(&feed, B, WH_GIL_HELD, 400, 600);
    worked(&feed, C, WH_BLOCKED, 0, 350);
    worked(&feed, C, WH_NOGIL_CPU, 350, 900);
    worked(&feed, A, WH_GIL_HELD, 500, 600);
    assert_explained(&feed, 100, 600, "a>b>c blocked 250, a>b>c ran 50, a>b ran 100, a ran 100");
}

static void a_lock_is_followed_to_each_holder_and_not_only_its_waker(G_GNUC_UNUSED void **state)
{
    struct feed feed = started(1000);
    waited(&feed, A, LOCK, C, 100, 500);
    held(&feed, B, LOCK, 0, 300);
    held(&feed, C, LOCK, 320, 500);
    worked(&feed, B, WH_BLOCKED, 0, 900);
    worked(&feed, C, WH_GIL_HELD, 0, 900);
    assert_explained(&feed, 100, 500, "a>b blocked 200, a no_waker 20, a>c ran 180");
}

static void a_waker_is_not_charged_for_what_followed_the_wake(G_GNUC_UNUSED void **state)
{
    struct feed feed = started(1000);
    FEED(&feed, wait, A, EVENT, EVENT, WH_OP_WAIT, DURING(100, 500), .waker = B,
         .woken_ns = BOOT_NS + 200 * MS);
    waited(&feed, A, GIL, C, 250, 500);
    held(&feed, C, GIL, 210, 500);
    worked(&feed, B, WH_BLOCKED, 0, 900);
    worked(&feed, C, WH_GIL_HELD, 210, 500);
    assert_explained(&feed, 100, 500, "a>b blocked 100, a waking 50, a>c ran 250");
}

static void the_walk_stops_at_each_gap(G_GNUC_UNUSED void **state)
{
    struct feed feed = started(1000);
    waited(&feed, A, EVENT, B, 100, 800);
    waited(&feed, B, QUEUE, 0, 100, 200);
    worked(&feed, B, WH_QUEUE_WAIT, 200, 400); /* its example was dropped */
    FEED(&feed, sample, .thread = B, LINES + B, WH_BLOCKED, 10,
         100 * MS); /* merged, so it has no time */
    FEED(&feed, wait, B, QUEUE, QUEUE, WH_OP_GET, DURING(500, 800), .gave_up = true);
    assert_explained(&feed, 100, 800, "a>b no_waker 100, a>b unseen 300, a>b gave_up 300");
}

static void a_cycle_is_a_gap(G_GNUC_UNUSED void **state)
{
    struct feed feed = started(1000);
    waited(&feed, A, EVENT, B, 100, 500);
    waited(&feed, B, EVENT, C, 100, 500);
    waited(&feed, C, EVENT, B, 100, 500);
    assert_explained(&feed, 100, 500, "a>b>c cycle 400");
}

static void an_open_wait_is_charged_to_its_holder_or_borrowers(G_GNUC_UNUSED void **state)
{
    struct feed feed = started(1000);
    FEED(&feed, open_wait, A, LOCK, LOCK, .start_ns = BOOT_NS + 200 * MS, .holder = B);
    FEED(&feed, open_hold, .thread = B, LOCK, LOCK, .start_ns = BOOT_NS + 100 * MS);
    FEED(&feed, open_wait, B, POOL, POOL, .start_ns = BOOT_NS + 200 * MS);
    FEED(&feed, usage, C, POOL, .acquisitions = 4, .returns = 3);
    FEED(&feed, open_hold, .thread = C, POOL, POOL, true, BOOT_NS);
    FEED(&feed, open_hold, .thread = D, POOL, POOL, true, BOOT_NS + 700 * MS);
    worked(&feed, C, WH_BLOCKED, 0, 1000);
    worked(&feed, D, WH_GIL_HELD, 0, 1000);
    assert_explained(&feed, 200, 1000, "a>b>c blocked 400, a>b no_waker 100, a>b>d ran 300");
}

static void parts_add_up_whatever_the_evidence(G_GNUC_UNUSED void **state)
{
    for (guint32 seed = 1; seed <= 50; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
#define UP_TO(most) ((uint32_t)g_rand_int_range(random, 0, (most) + 1))
        struct feed feed = started(1000);
        for (int i = 0; i < 100; i++) {
            uint32_t thread = A + UP_TO(3), resource = LOCK + UP_TO(4), from_ms = UP_TO(900);
            uint32_t to_ms = from_ms + UP_TO(100);
            if (i % 3 == 0)
                waited(&feed, thread, resource, UP_TO(D), from_ms, to_ms);
            else if (i % 3 == 1)
                held(&feed, thread, resource, from_ms, to_ms);
            else
                worked(&feed, thread, UP_TO(WH_STATES - 1), from_ms, to_ms);
        }
        g_autoptr(wh_report) report = feed_exit(&feed);
        uint32_t from_ms = UP_TO(300), middle_ms = 300 + UP_TO(300), to_ms = 600 + UP_TO(400);
        g_autoptr(wh_explanation) whole = explained(report, "a", from_ms, to_ms);
        g_autoptr(wh_explanation) halves = explained(report, "a", from_ms, middle_ms);
        wh_explain(halves, &thread_named(first_process(report), "a")->actor, middle_ms * MS,
                   to_ms * MS, 1);
        uint64_t sum_ns = 0;
        WH_EACH (const struct wh_part, part, whole->parts) {
            sum_ns += part->time_ns;
            const struct wh_part *same = g_hash_table_lookup(halves->set, part);
            assert_int_equal(same ? same->time_ns : 0, part->time_ns);
            assert_in_range(part->length, 1, D);
        }
        assert_int_equal(sum_ns, (to_ms - from_ms) * MS);
    }
}

static void tallies_say_how_long_where_examples_were_dropped(G_GNUC_UNUSED void **state)
{
    struct feed feed = started(1000);
    tallied(&feed, A, QUEUE, B, 400);
    tallied(&feed, A, QUEUE, C, 200);
    tallied(&feed, A, QUEUE, 0, 100);
    waited(&feed, A, QUEUE, B, 100, 200);
    worked(&feed, B, WH_BLOCKED, 0, 175);
    worked(&feed, B, WH_GIL_HELD, 175, 300);
    worked(&feed, C, WH_GIL_HELD, 0, 1000);
    FEED(&feed, dropped, .waits = 2);
    g_autoptr(wh_report) report = feed_exit(&feed);
    assert_int_equal(first_process(report)->dropped.waits, 2);
    const struct wh_resource *jobs = resource_labelled(first_process(report), "jobs");
    g_autoptr(wh_explanation) explanation = wh_explanation_new();
    wh_explain_by_wakers(explanation, jobs, WH_OP_GET,
                         ((struct wh_tally *)jobs->waits->pdata[0])->stack);
    assert_parts(explanation, "* no_waker 100, a>b blocked 300, a>b ran 100, *>c unseen 200");
    assert_int_equal(explanation->time_ns, 700 * MS);
}

static void hand_offs_in_a_crowd_stay_exact_for_each_waker(G_GNUC_UNUSED void **state)
{
    enum {
        CROWD = 200
    };
    struct feed feed = started(1000);
    for (uint32_t waiter = 1; waiter <= CROWD; waiter++)
        for (uint32_t waker = 1; waker <= CROWD; waker++)
            FEED(&feed, wait_tally, .thread = waiter, QUEUE, WH_OP_GET, LINES + A, 1, waker, waker);
    g_autoptr(wh_report) report = feed_exit(&feed);
    const struct wh_resource *jobs = resource_labelled(first_process(report), "jobs");
    assert_int_equal(jobs->waits->len, CROWD);
    assert_int_equal(jobs->hand_offs->len, CROWD);
    WH_EACH (const struct wh_tally, hand_off, jobs->hand_offs) {
        assert_null(hand_off->waiter);
        assert_int_equal(hand_off->time_ns, CROWD * hand_off->actor->id);
    }
}

/* For the first quarter of the run b is blocked, and then it computes. */
static void a_long_history_is_bounded_and_thinned_evenly(G_GNUC_UNUSED void **state)
{
    enum {
        RUN_MS = 400000
    };
    struct feed feed = started(100);
    for (uint64_t at_ms = 0; at_ms < RUN_MS; at_ms += 2) {
        if (at_ms % 1000 == 0)
            keyframe(&feed, at_ms + 1000);
        waited(&feed, A, QUEUE, B, at_ms, at_ms + 2);
        worked(&feed, B, at_ms < RUN_MS / 4 ? WH_BLOCKED : WH_GIL_HELD, at_ms, at_ms + 2);
    }
    tallied(&feed, A, QUEUE, B, RUN_MS);
    g_autoptr(wh_report) report = feed_exit(&feed);
    assert_in_range(first_process(report)->history.strands[WH_STRAND_WAITS]->len, 1, RUN_MS / 6);
    g_autoptr(wh_unexplained) unexplained = wh_unexplained_of(report->recording, report->findings);
    const struct wh_unexplained_place *place = NULL;
    WH_EACH (const struct wh_unexplained_place, each, unexplained->places)
        place = each->resource ? each : place;
    assert_string_equal(place ? place->why : "",
                        "Woken by b at app.py:22. Of this wait, 75% goes back to b, running at "
                        "app.py:22; 25% goes back to b, blocked at app.py:22.");
}

static char *summary_with_feeder_seen_for(uint64_t seen_ms)
{
    struct feed feed = started(1000);
    tallied(&feed, A, LOCK, B, 400);
    waited(&feed, A, LOCK, B, 100, 500);
    held(&feed, B, LOCK, 0, 500);
    FEED(&feed, usage, B, LOCK, .acquisitions = 1, .held_ns = 500 * MS);
    FEED(&feed, blame, LOCK, B, A, .time_ns = 400 * MS);
    FEED(&feed, blame_sample, LOCK, .holder = B, LINES + B, .state = WH_QUEUE_WAIT, WH_DOING_WAIT,
         QUEUE, 40, 400 * MS);
    waited(&feed, B, QUEUE, C, 0, 500);
    worked(&feed, C, WH_BLOCKED, 100, 100 + seen_ms);
    g_autoptr(wh_report) report = feed_exit(&feed);
    assert_int_equal(report->findings->len, 1);
    return g_strdup(((struct wh_finding *)report->findings->pdata[0])->summary);
}

static void a_finding_names_a_root_only_as_far_as_it_was_seen(G_GNUC_UNUSED void **state)
{
#define SENTENCE "b held lock while waiting for jobs at app.py:22, and a waited 400 ms for it."
    g_autofree char *seen = summary_with_feeder_seen_for(300);
    assert_string_equal(
        seen, SENTENCE
        " Of the wait for jobs, 75% goes back to c, blocked at app.py:23; 25% is unexplained.");
    g_autofree char *unseen = summary_with_feeder_seen_for(0);
    assert_string_equal(unseen, SENTENCE);
}

static guint deadlocks_on_own_lock(bool in_with)
{
    struct feed feed = started(100);
    for (uint64_t at_ms = 200; at_ms <= 300; at_ms += 100) {
        keyframe(&feed, at_ms);
        FEED(&feed, open_wait, A, LOCK, LOCK, .state = WH_LOCK_WAIT, BOOT_NS + MS, .holder = A,
             .holder_in_with = in_with);
    }
    g_autoptr(wh_report) report = feed_exit(&feed);
    return report->findings->len;
}

static void a_lock_taken_by_with_is_no_signal(G_GNUC_UNUSED void **state)
{
    assert_int_equal(deadlocks_on_own_lock(true), 1);
    assert_int_equal(deadlocks_on_own_lock(false), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_chain_is_followed_for_as_long_as_each_link_waited),
        cmocka_unit_test(a_lock_is_followed_to_each_holder_and_not_only_its_waker),
        cmocka_unit_test(a_waker_is_not_charged_for_what_followed_the_wake),
        cmocka_unit_test(the_walk_stops_at_each_gap),
        cmocka_unit_test(a_cycle_is_a_gap),
        cmocka_unit_test(an_open_wait_is_charged_to_its_holder_or_borrowers),
        cmocka_unit_test(parts_add_up_whatever_the_evidence),
        cmocka_unit_test(tallies_say_how_long_where_examples_were_dropped),
        cmocka_unit_test(hand_offs_in_a_crowd_stay_exact_for_each_waker),
        cmocka_unit_test(a_long_history_is_bounded_and_thinned_evenly),
        cmocka_unit_test(a_finding_names_a_root_only_as_far_as_it_was_seen),
        cmocka_unit_test(a_lock_taken_by_with_is_no_signal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
