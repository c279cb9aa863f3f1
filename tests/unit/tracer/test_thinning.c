/* However a batch is thinned or overfilled, each holder's blame adds up to the same. */
#include "tests/unit/tracer/unit.h"
#include "tracer/base/clock.h"
#include "tracer/recorder/keyframe.h"
#include "tracer/state/notice.h"

enum {
    HOLDERS = 50,
    MOST = 100,
};

struct wh_clock wh_clock = {.recording = true};

static struct wh_thinning thinning;

static void charge(uint32_t holder, uint32_t waiter, uint32_t stack, uint64_t ns)
{
    wh_tally(
        &(struct wh_tally_key){
            .type = WH_EVENT_blame, .thread = holder, .other = waiter, .stack = stack},
        1, ns);
}

static struct wh_batch *thinned(void)
{
    struct wh_batch *batch = wh_batch_swap(0);
    thinning = wh_thin_batch(batch, MOST, MOST);
    return batch;
}

static void sums_stay_whole_with_more_keys_than_there_is_room_for(UNUSED void **state)
{
    uint64_t caused_ns[HOLDERS] = {0};
    uint64_t charges = 4ULL * WH_MOST_TALLIES;
    charge(0, 7, 9, WH_SECOND);
    caused_ns[0] = WH_SECOND;
    for (uint64_t i = 1; i < charges; i++) {
        uint64_t random = wh_mix(wh_mix(0, i), 1);
        charge(i % HOLDERS, 1 + random % 200, 1 + (random >> 16) % 5000, 1 + (random >> 32) % 1000);
        caused_ns[i % HOLDERS] += 1 + (random >> 32) % 1000;
    }

    const struct wh_batch *batch = thinned();
    uint32_t rows = 0;
    for (const struct wh_live_tally *row = batch->tallies;
         row < batch->tallies + batch->tally_count; row++) {
        rows += !wh_tally_is_empty(row);
        caused_ns[row->key.thread] -= row->time_ns;
        charges -= row->count;
    }
    for (int holder = 0; holder < HOLDERS; holder++)
        assert_int_equal(caused_ns[holder], 0);
    assert_int_equal(charges, 0);
    assert_in_range(rows, HOLDERS, HOLDERS + MOST);
    assert_int_equal(batch->tallies[0].key.other, 7); /* the longest is left as it was */
    assert_int_equal(batch->tallies[0].time_ns, WH_SECOND);
    assert_int_equal(wh_notices[WH_LIMIT_TALLIES], 0);
    assert_true(wh_notices[WH_LIMIT_THINNED] > 0);
}

static void merged_stacks_keep_their_shares(UNUSED void **state)
{
    uint64_t in_even_ns = 0, all_ns = 0;
    for (int round = 0; round < 40; round++) {
        for (uint32_t stack = 0; stack < 40 * HOLDERS; stack++)
            charge(stack / 40, 1, stack, stack % 2 ? 1000 : 3000);
        const struct wh_batch *batch = thinned();
        for (uint32_t i = 0; i < batch->tally_count; i++) {
            in_even_ns += batch->tallies[i].key.stack % 2 ? 0 : batch->tallies[i].time_ns;
            all_ns += batch->tallies[i].time_ns;
        }
    }
    assert_in_range(100 * in_even_ns / all_ns, 72, 78);
}

static void end_wait(uint64_t start_ns, uint64_t ns, uint32_t waker, uint32_t waker_stack)
{
    wh_tally(&(struct wh_tally_key){.type = WH_EVENT_wait_tally,
                                    .other = waker,
                                    .other_stack = waker_stack},
             1, ns);
    wh_batch_add_example(&(struct wh_event){.type = WH_EVENT_wait,
                                            .wait = {.start_ns = start_ns, .duration_ns = ns}});
}

static void the_longest_examples_are_kept_and_the_rest_counted(UNUSED void **state)
{
    for (uint64_t i = 1; i <= 1000; i++)
        end_wait(i, i % 100 ? 1000 : WH_SECOND, 1, 1);
    const struct wh_batch *batch = thinned();
    uint32_t long_ones = 0;
    for (uint32_t i = 0; i < batch->example_count; i++)
        long_ones += batch->examples[i].wait.duration_ns == WH_SECOND;
    assert_int_equal(long_ones, 10);
    assert_in_range(batch->example_count, MOST / 3, MOST);
    assert_int_equal(thinning.dropped.waits, 1000 - batch->example_count);
}

static void every_wait_is_an_example_up_to_the_rate(UNUSED void **state)
{
    for (uint64_t i = 0; i < MOST; i++)
        end_wait(i, i, 1, 1);
    assert_int_equal(thinned()->example_count, MOST);
    assert_int_equal(thinning.dropped.waits, 0);
    assert_int_equal(thinning.next_least_rank, 0);
}

static void a_flood_is_thinned_evenly(UNUSED void **state)
{
    const uint64_t flood = 20ULL * WH_MOST_EXAMPLES;
    uint64_t early = 0, kept = 0;
    for (uint64_t round = 0; round < 20; round++) {
        for (uint64_t i = 0; i < flood; i++)
            end_wait(round * flood + i, WH_MILLISECOND, 1, 1);
        const struct wh_batch *batch = thinned();
        assert_int_equal(batch->example_count + thinning.dropped.waits, flood);
        for (uint32_t i = 0; i < batch->example_count; i++, kept++)
            early += batch->examples[i].wait.start_ns % flood < flood / 2;
    }
    assert_true(kept > 20 * MOST / 10);
    assert_in_range(100 * early / kept, 40, 60);
}

static void a_waker_outlasts_its_line(UNUSED void **state)
{
    for (uint32_t stack = 0; stack < 10 * MOST; stack++)
        end_wait(stack, 1000, 1 + stack % 2, stack);
    const struct wh_batch *batch = thinned();
    uint64_t woken[3] = {0};
    for (uint32_t i = 0; i < batch->tally_count; i++)
        woken[batch->tallies[i].key.other] += batch->tallies[i].count;
    assert_int_equal(woken[1], 5 * MOST);
    assert_int_equal(woken[2], 5 * MOST);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sums_stay_whole_with_more_keys_than_there_is_room_for),
        cmocka_unit_test(merged_stacks_keep_their_shares),
        cmocka_unit_test(the_longest_examples_are_kept_and_the_rest_counted),
        cmocka_unit_test(every_wait_is_an_example_up_to_the_rate),
        cmocka_unit_test(a_flood_is_thinned_evenly),
        cmocka_unit_test(a_waker_outlasts_its_line),
    };
    return wh_batches_start() ? cmocka_run_group_tests(tests, NULL, NULL) : 1;
}
