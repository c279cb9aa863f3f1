/* The division of waits among those who held the lock, with the rest of the tracer stood in for. */
#include "tests/unit/tracer/unit.h"
#include "tracer/base/clock.h"
#include "tracer/base/guard.h"
#include "tracer/state/batch.h"
#include "tracer/state/blame.h"
#include "tracer/state/requests/serving.h"
#include "tracer/state/thread.h"
#include "tracer/state/usage.h"
#include "tracer/state/wait.h"

enum {
    FIRST = 1,
    SECOND,
    WAITER,
    CROWD = 100,
    THREADS = WAITER + CROWD,
};

static struct world {
    struct wh_live_resource resource;
    struct wh_instance lock;
    struct wh_live_thread threads[THREADS];
    struct wh_live_usage usages[THREADS];
    uint64_t blame[THREADS];
    uint64_t stalls;
    uint64_t waited;
    uint64_t measured;
    void (*meanwhile)(void); /* what other threads do as a wait begins */
} world;

struct wh_clock wh_clock;
struct wh_slab wh_threads;
bool wh_has_keepers, wh_wants_requests;

void wh_requests_put_down(UNUSED struct wh_live_thread *self, UNUSED uint32_t queue)
{
    fail();
}

void wh_requests_note_wait(UNUSED const struct wh_wait *wait, UNUSED uint64_t time_ns)
{
    fail();
}

void wh_tally(const struct wh_tally_key *key, UNUSED uint64_t count, uint64_t time_ns)
{
    if (key->type == WH_EVENT_wait_tally)
        world.waited += time_ns;
    else if (key->cause == WH_CAUSE_STALL)
        world.stalls += time_ns;
    else
        world.blame[key->thread] += time_ns;
}

struct wh_live_usage *wh_usage_load(struct wh_live_actor *self,
                                    UNUSED struct wh_live_resource *resource, UNUSED enum wh_op op)
{
    return &world.usages[self->id];
}

struct wh_guard wh_guard_take(UNUSED const void *record)
{
    return (struct wh_guard){0};
}

void wh_guard_drop(UNUSED const struct wh_guard *guard)
{
}
void wh_thread_update_state(UNUSED struct wh_live_thread *self, UNUSED uint64_t now)
{
    if (world.meanwhile)
        world.meanwhile();
}
void wh_batch_add_example(UNUSED const struct wh_event *instance)
{
}
void wh_resource_measure(UNUSED struct wh_live_resource *resource, UNUSED enum wh_measure measure,
                         uint64_t ns, UNUSED uint32_t weight)
{
    world.measured = ns;
}

struct wh_waker wh_thread_ending(UNUSED pthread_t handle, UNUSED uint64_t since_ns)
{
    return (struct wh_waker){0};
}

static int reset(UNUSED void **state)
{
    static const struct world empty;
    world = empty;
    world.lock = (struct wh_instance){.resource = &world.resource, .id = 1};
    wh_clock = (struct wh_clock){.recording = true};
    return 0;
}

static void begin(uint32_t id, uint64_t now)
{
    struct wh_live_thread *thread = &world.threads[id];
    struct wh_awaited awaited = {
        .resource = &world.resource, .instance = &world.lock, .blames = true};
    thread->actor.id = id;
    thread->actor.thread = thread;
    wh_wait_begin(&thread->actor, &thread->actor.wait, &awaited, now);
}

static void end(uint32_t id, uint64_t now)
{
    wh_wait_end(&world.threads[id].actor, &world.threads[id].actor.wait, now, false);
}

static void release(struct wh_culprit culprit, uint64_t now)
{
    wh_blame(&world.lock, &culprit, NULL, now);
}

static void each_holder_answers_for_its_part_of_each_wait(UNUSED void **state)
{
    begin(WAITER, 100);
    begin(WAITER + 1, 150);
    release((struct wh_culprit){.actor = FIRST}, 200);
    release((struct wh_culprit){.actor = SECOND}, 230);
    end(WAITER, 235);
    end(WAITER + 1, 235);
    assert_int_equal(world.blame[FIRST], 100 + 50);
    assert_int_equal(world.blame[SECOND], 30 + 30);
    assert_int_equal(world.waited, 135 + 85);
    assert_null(world.lock.waiters.listed.next);
}

static void a_waiter_that_gives_up_blames_the_owner(UNUSED void **state)
{
    world.lock.owner = FIRST;
    begin(WAITER, 100);
    end(WAITER, 140);
    release((struct wh_culprit){.actor = FIRST}, 500);
    assert_int_equal(world.blame[FIRST], 40);
}

static void no_thread_blames_itself(UNUSED void **state)
{
    world.lock.owner = WAITER;
    begin(WAITER, 100);
    end(WAITER, 140);
    assert_int_equal(world.blame[WAITER], 0);
    assert_int_equal(world.waited, 40);
}

static void a_reader_answers_for_a_share_of_its_own_stay(UNUSED void **state)
{
    begin(WAITER, 100);
    release((struct wh_culprit){.actor = SECOND, .sharers = 2, .held_since_ns = 880}, 900);
    release((struct wh_culprit){.actor = FIRST, .sharers = 1, .held_since_ns = 50}, 1100);
    assert_int_equal(world.blame[SECOND], 10);
    assert_int_equal(world.blame[FIRST], 990);
}

static void only_a_long_wait_within_one_hold_is_a_stall(UNUSED void **state)
{
    begin(WAITER, 100);
    begin(WAITER + 1, 280);
    release((struct wh_culprit){.actor = FIRST, .stall_ns = 50, .held_since_ns = 90}, 300);
    release((struct wh_culprit){.actor = SECOND, .stall_ns = 50, .held_since_ns = 300}, 310);
    assert_int_equal(world.stalls, 200);
    assert_int_equal(world.blame[FIRST], 20);
    assert_int_equal(world.blame[SECOND], 10 + 10);
}

static void begin_crowd(uint64_t now)
{
    for (uint32_t id = WAITER; id < THREADS; id++)
        begin(id, now);
}

static void end_crowd(uint64_t now)
{
    for (uint32_t id = WAITER; id < THREADS; id++)
        end(id, now);
}

static void waiters_past_those_listed_count_in_full(UNUSED void **state)
{
    begin_crowd(100);
    release((struct wh_culprit){.actor = FIRST}, 200);
    release((struct wh_culprit){.actor = SECOND}, 230);
    end_crowd(230);
    assert_int_equal(world.blame[FIRST], CROWD * 100);
    assert_int_equal(world.blame[SECOND], CROWD * 30);
    assert_int_equal(world.lock.waiters.count, 0);
}

static void a_crowd_that_gives_up_blames_the_owner(UNUSED void **state)
{
    world.lock.owner = FIRST;
    begin_crowd(100);
    end_crowd(140);
    assert_int_equal(world.blame[FIRST], CROWD * 40);
}

static void a_reader_answers_to_a_crowd_as_to_one_waiter(UNUSED void **state)
{
    begin_crowd(100);
    release((struct wh_culprit){.actor = SECOND, .sharers = 2, .held_since_ns = 880}, 900);
    release((struct wh_culprit){.actor = FIRST, .sharers = 1, .held_since_ns = 50}, 1100);
    assert_int_equal(world.blame[SECOND], CROWD * 10);
    assert_int_equal(world.blame[FIRST], CROWD * 990);
}

static void nothing_from_before_the_recording_is_blamed(UNUSED void **state)
{
    begin_crowd(100);
    wh_clock.recording_since_ns = 1000;
    release((struct wh_culprit){.actor = FIRST}, 1010);
    end_crowd(1010);
    assert_int_equal(world.blame[FIRST], CROWD * 10);
    assert_int_equal(world.waited, CROWD * 10);
}

static void a_dormant_clock_makes_no_wait_longer(UNUSED void **state)
{
    wh_clock.recording_since_ns = WH_SECOND;
    begin(WAITER, WH_SECOND - WH_DORMANT_TICK_NS);
    end(WAITER, WH_SECOND + 5);
    assert_int_equal(world.measured, 5);
    begin(WAITER, WH_SECOND - WH_DORMANT_TICK_NS - 700);
    end(WAITER, WH_SECOND + 5);
    assert_int_equal(world.measured, 705);
}

static void blame_never_exceeds_the_wait_when_clocks_disagree(UNUSED void **state)
{
    begin(WAITER, 100);
    release((struct wh_culprit){.actor = FIRST}, 90);
    release((struct wh_culprit){.actor = SECOND}, 200);
    end(WAITER, 195);
    assert_int_equal(world.blame[FIRST], 0);
    assert_int_equal(world.blame[SECOND], 100);
    assert_int_equal(world.waited, 100);
}

static void retire(void)
{
    wh_waiters_close(&world.lock);
}

static void recycle(void)
{
    world.lock = (struct wh_instance){.resource = &world.resource, .id = 2};
}

static void no_waiter_joins_a_lock_that_was_forgotten_meanwhile(UNUSED void **state)
{
    void (*const fates[])(void) = {retire, recycle};
    for (size_t i = 0; i < WH_LENGTH(fates); i++) {
        reset(state);
        world.meanwhile = fates[i];
        begin(WAITER, 100);
        world.meanwhile = NULL;
        release((struct wh_culprit){.actor = FIRST}, 120);
        end(WAITER, 140);
        assert_null(world.lock.waiters.listed.next);
        assert_int_equal(world.blame[FIRST], 0);
        assert_int_equal(world.waited, 40);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(each_holder_answers_for_its_part_of_each_wait, reset),
        cmocka_unit_test_setup(a_waiter_that_gives_up_blames_the_owner, reset),
        cmocka_unit_test_setup(no_thread_blames_itself, reset),
        cmocka_unit_test_setup(a_reader_answers_for_a_share_of_its_own_stay, reset),
        cmocka_unit_test_setup(only_a_long_wait_within_one_hold_is_a_stall, reset),
        cmocka_unit_test_setup(waiters_past_those_listed_count_in_full, reset),
        cmocka_unit_test_setup(a_crowd_that_gives_up_blames_the_owner, reset),
        cmocka_unit_test_setup(a_reader_answers_to_a_crowd_as_to_one_waiter, reset),
        cmocka_unit_test_setup(nothing_from_before_the_recording_is_blamed, reset),
        cmocka_unit_test_setup(a_dormant_clock_makes_no_wait_longer, reset),
        cmocka_unit_test_setup(blame_never_exceeds_the_wait_when_clocks_disagree, reset),
        cmocka_unit_test_setup(no_waiter_joins_a_lock_that_was_forgotten_meanwhile, reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
