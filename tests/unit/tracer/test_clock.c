/* The tracer's clock on a machine whose counter and kernel clock the test moves. */
#include "tests/unit/tracer/unit.h"
#include "tracer/base/arch.h"

static uint64_t counter = 1ULL << 50, kernel_ns = 1ULL << 40;
static unsigned kernel_reads;

#define wh_cycles() counter
#include "tracer/base/clock.c" // NOLINT(bugprone-suspicious-include): for the counter above

enum {
    CYCLES_A_NS = 3,
};

static const uint64_t TICK_NS = 10 * WH_MILLISECOND;
static const int64_t JUMPS[] = {1LL << 28, 1LL << 45, -(1LL << 28), -(1LL << 45)};

static int read_kernel(UNUSED clockid_t clock, struct timespec *time)
{
    kernel_reads++;
    *time = (struct timespec){(time_t)(kernel_ns / WH_SECOND), (long)(kernel_ns % WH_SECOND)};
    return 0;
}

static void pass(uint64_t ns)
{
    kernel_ns += ns;
    counter += ns * CYCLES_A_NS;
}

static void assert_is_now(uint64_t ns)
{
    assert_in_range(ns, kernel_ns - 2, kernel_ns + 2);
}

/* The time is right throughout, and in the end comes from the counter. */
static void run_three_ticks(void)
{
    for (int tick = 0; tick < 3; tick++) {
        assert_is_now(wh_clock_tick());
        pass(TICK_NS);
        kernel_reads = 0;
        assert_is_now(wh_now());
    }
    assert_is_now(wh_now_or_zero());
    assert_int_equal(kernel_reads, 0);
}

static int start(UNUSED void **state)
{
    wh_clock_gettime = read_kernel;
    wh_clock_start();
    wh_clock_allow_cycles(true);
    wh_clock_set_recording(true);
    return 0;
}

static void a_jump_of_the_counter_is_no_time(UNUSED void **state)
{
    for (size_t i = 0; i < WH_LENGTH(JUMPS); i++) {
        run_three_ticks();
        counter += (uint64_t)JUMPS[i];
        assert_is_now(wh_now());
        assert_is_now(wh_exact_now());
        assert_int_equal(wh_now_or_zero(), 0);
    }
    run_three_ticks();
}

static void a_jump_with_no_session_spoils_nothing(UNUSED void **state)
{
    for (size_t i = 0; i < WH_LENGTH(JUMPS); i++) {
        wh_clock_set_recording(false);
        counter += (uint64_t)JUMPS[i];
        wh_clock_tick();
        pass(TICK_NS);
        wh_clock_set_recording(true);
        run_three_ticks();
    }
}

static void a_small_jump_lasts_until_the_next_tick(UNUSED void **state)
{
    run_three_ticks();
    counter += 5 * WH_MILLISECOND * CYCLES_A_NS;
    run_three_ticks();
}

static void time_goes_on_while_the_recorder_is_kept_away(UNUSED void **state)
{
    run_three_ticks();
    pass(3600 * WH_SECOND);
    assert_is_now(wh_now());
    run_three_ticks();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_jump_of_the_counter_is_no_time),
        cmocka_unit_test(a_jump_with_no_session_spoils_nothing),
        cmocka_unit_test(a_small_jump_lasts_until_the_next_tick),
        cmocka_unit_test(time_goes_on_while_the_recorder_is_kept_away),
    };
    return cmocka_run_group_tests(tests, start, NULL);
}
