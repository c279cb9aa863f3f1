/* Pools and memos, which threads share with no lock. */
#include "tests/unit/tracer/unit.h"
#include "tracer/base/memo.h"
#include "tracer/base/slab.h"

#include <pthread.h>

enum {
    THREADS = 4,
    ROUNDS = 200000,
};

struct record {
    uint64_t holders;
    uint64_t uses;
};

/* cmocka cannot fail on another thread, so each returns whether it saw a fault. */
static void assert_no_thread_sees_a_fault(void *(*routine)(void *), void *shared)
{
    pthread_t threads[THREADS];
    void *faults[THREADS];
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, routine, shared), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], &faults[i]);
    for (int i = 0; i < THREADS; i++)
        assert_null(faults[i]);
}

static void a_slab_hands_out_numbered_records_until_it_is_full(UNUSED void **state)
{
    struct wh_slab slab = WH_SLAB(struct record, 3);
    assert_true(wh_slab_reserve(&slab));
    for (uint32_t number = 1; number <= 3; number++) {
        struct record *record = wh_slab_take(&slab);
        assert_ptr_equal(record, wh_slab_record(&slab, number));
        assert_int_equal(wh_slab_number(&slab, &record->uses), number);
        assert_true(wh_slab_has(&slab, record));
        assert_int_equal(record->uses, 0);
    }
    assert_null(wh_slab_take(&slab));
    assert_false(wh_slab_has(&slab, wh_slab_record(&slab, 4)));
    assert_false(wh_slab_has(&slab, NULL));
}

static void a_record_comes_back_as_it_was_given(UNUSED void **state)
{
    struct wh_slab slab = WH_SLAB(struct record, 8);
    assert_true(wh_slab_reserve(&slab));
    struct record *first = wh_slab_take(&slab), *second = wh_slab_take(&slab);
    *first = (struct record){1, 2};
    wh_slab_give(&slab, first);
    wh_slab_give(&slab, second);

    int visited = 0;
    WH_SLAB_EACH (struct record, record, slab)
        visited++;
    assert_int_equal(visited, 2);
    assert_ptr_equal(wh_slab_take(&slab), second);
    assert_ptr_equal(wh_slab_take(&slab), first);
    assert_memory_equal(first, (&(struct record){1, 2}), sizeof *first);
    assert_ptr_equal(wh_slab_take(&slab), wh_slab_record(&slab, 3));
}

/* Giving two back in the order of their taking is what invites the ABA problem. */
static void *take_and_give(void *slab)
{
    for (int round = 0; round < ROUNDS; round++) {
        struct record *taken[2];
        for (int i = 0; i < 2; i++) {
            taken[i] = wh_slab_take(slab);
            if (!taken[i] || WH_ADD(taken[i]->holders, 1))
                return slab;
            taken[i]->uses++;
        }
        for (int i = 0; i < 2; i++) {
            WH_ADD(taken[i]->holders, -1);
            wh_slab_give(slab, taken[i]);
        }
    }
    return NULL;
}

static void threads_never_share_a_record_or_lose_one(UNUSED void **state)
{
    struct wh_slab slab = WH_SLAB(struct record, 4 * THREADS);
    assert_true(wh_slab_reserve(&slab));
    assert_no_thread_sees_a_fault(take_and_give, &slab);

    uint64_t uses = 0;
    for (uint32_t i = 0; i < slab.capacity; i++) {
        const struct record *record = wh_slab_take(&slab);
        assert_non_null(record);
        uses += record->uses;
    }
    assert_null(wh_slab_take(&slab));
    assert_int_equal(uses, 2 * THREADS * ROUNDS);
}

static void a_memo_answers_only_for_its_last_hash(UNUSED void **state)
{
    struct wh_memo memo = {0};
    uint64_t value;
    assert_false(wh_memo_get(&memo, 11, &value));
    wh_memo_set(&memo, 11, 500);
    wh_memo_set(&memo, 12, 600);
    assert_false(wh_memo_get(&memo, 11, &value));
    assert_true(wh_memo_get(&memo, 12, &value));
    assert_int_equal(value, 600);
}

static void a_half_written_memo_is_a_miss(UNUSED void **state)
{
    struct wh_memo older, newer;
    wh_memo_set(&older, 11, 500);
    wh_memo_set(&newer, 12, 600);
    const struct wh_memo torn[] = {{older.check, newer.value}, {newer.check, older.value}};
    for (size_t i = 0; i < WH_LENGTH(torn); i++) {
        uint64_t value;
        assert_false(wh_memo_get(&torn[i], 11, &value));
        assert_false(wh_memo_get(&torn[i], 12, &value));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slab_hands_out_numbered_records_until_it_is_full),
        cmocka_unit_test(a_record_comes_back_as_it_was_given),
        cmocka_unit_test(threads_never_share_a_record_or_lose_one),
        cmocka_unit_test(a_memo_answers_only_for_its_last_hash),
        cmocka_unit_test(a_half_written_memo_is_a_miss),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
