/* The scatter of a total, against the one that is known of random steps. */
#include "tests/unit/feed.h"

#include <math.h>

/* Of a thread whose CPU time in each keyframe is given by `step`. */
static double scatter_of(unsigned keyframes, uint64_t (*step)(unsigned keyframe, GRand *random),
                         GRand *random)
{
    struct wh_series series = {0};
    for (unsigned keyframe = 0; keyframe < keyframes; keyframe++)
        wh_series_add(&series, keyframe, step(keyframe, random));
    return (double)wh_series_scatter_ns(&series, keyframes - 1);
}

static uint64_t uniform(unsigned keyframe G_GNUC_UNUSED, GRand *random)
{
    return (uint64_t)g_rand_int_range(random, 0, 1000000);
}

static uint64_t one_burst(unsigned keyframe, GRand *random G_GNUC_UNUSED)
{
    return keyframe == 7 ? 90000000 : 1000000;
}

static void it_is_near_the_true_deviation_at_any_length(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (unsigned keyframes = 20; keyframes < 3000; keyframes *= 5) {
        double mean = 0;
        for (int run = 0; run < 50; run++)
            mean += scatter_of(keyframes, uniform, random) / 50;
        assert_in_range(100 * mean / (1e6 * sqrt(keyframes / 12.0)), 85, 115);
    }
}

static void one_burst_is_no_scatter(void **state G_GNUC_UNUSED)
{
    assert_int_equal(scatter_of(20, one_burst, NULL), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_is_near_the_true_deviation_at_any_length),
        cmocka_unit_test(one_burst_is_no_scatter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
