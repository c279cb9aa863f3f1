/* The notes that wakers leave for sleepers. */
#include "tests/unit/tracer/unit.h"
#include "tracer/base/clock.h"
#include "tracer/base/guard.h"
#include "tracer/state/waking.h"

enum {
    SLEEPERS = 4
};

struct wh_clock wh_clock = {.recording = true};

struct wh_guard wh_guard_take(UNUSED const void *record)
{
    return (struct wh_guard){0};
}

void wh_guard_drop(UNUSED const struct wh_guard *guard)
{
}

static void sleepers_whose_addresses_share_a_slot_each_get_their_note(UNUSED void **state)
{
    static char memory[1 << 16];
    const char *addresses[SLEEPERS] = {memory};
    size_t found = 1;
    for (const char *at = memory + 1; at < memory + sizeof memory && found < SLEEPERS; at++)
        if (wh_slot_of(at, WH_WAKE_SLOT_BITS) == wh_slot_of(memory, WH_WAKE_SLOT_BITS))
            addresses[found++] = at;
    assert_int_equal(found, SLEEPERS);

    for (uint32_t i = 0; i < SLEEPERS; i++)
        wh_sleeper_add(addresses[i]);
    for (uint32_t i = 0; i < SLEEPERS; i++) {
        assert_true(wh_may_wake(addresses[i]) && wh_wants_waker(addresses[i]));
        wh_note_waker(addresses[i], (struct wh_waker){.actor = i + 1, .at_ns = 2}, WH_WAKES_ONE);
    }
    for (uint32_t i = 0; i < SLEEPERS; i++)
        assert_int_equal(wh_sleeper_remove(addresses[i], true, 1).actor, i + 1);
    assert_false(wh_may_wake(memory));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sleepers_whose_addresses_share_a_slot_each_get_their_note),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
