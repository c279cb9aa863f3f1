/* The replay's clock that stands still, and small scripts whose lengths can be worked out. */
#include "analysis/replay/alarms.h"
#include "analysis/replay/play.h"
#include "tests/unit/feed.h"

enum {
    THREADS = 3
};

/* The main thread, and two others. There is one lock and one queue. */
struct program {
    struct wh_process process;
    struct wh_thread threads[THREADS];
    struct wh_resource lock, queue;
    struct wh_script *script;
    struct wh_change_set *change;
};

static int make_program(void **state)
{
    struct program *program = *state = g_new0(struct program, 1);
    struct wh_script script = {&program->process,
                               WH_ARRAY_OF(struct wh_step),
                               WH_ARRAY_OF(struct wh_scene),
                               WH_ARRAY_OF(struct wh_gate),
                               WH_ARRAY_OF(struct wh_channel),
                               WH_ARRAY_OF(struct wh_script_part),
                               .points = THREADS,
                               .switch_interval_ns = 5 * MS};
    struct wh_scene scene = {.wider = WH_NO_INDEX, WH_ARRAY_OF(struct wh_spot)};
    g_array_append_val(script.scenes, scene);
    g_array_append_vals(script.gates, &(struct wh_gate){&program->lock, .capacity = 1}, 1);
    struct wh_channel channel = {&program->queue, .jobs = WH_ARRAY_OF(struct wh_job),
                                 WH_ARRAY_OF(uint64_t), .first_point = THREADS};
    g_array_append_val(script.channels, channel);
    program->process.gils = 1;
    program->lock.usages = g_ptr_array_new();
    program->script = g_memdup2(&script, sizeof script);
    program->change = wh_change_new();
    return 0;
}

static int free_program(void **state)
{
    struct program *program = *state;
    wh_script_free(program->script);
    wh_change_free(program->change);
    g_ptr_array_unref(program->lock.usages);
    g_free(program);
    return 0;
}

static struct wh_steps add_steps(struct wh_script *script, const struct wh_step *steps, guint count)
{
    g_array_append_vals(script->steps, steps, count);
    return (struct wh_steps){script->steps->len - count, script->steps->len};
}

static void add_part(struct program *program, struct wh_steps steps, uint32_t channel)
{
    GArray *parts = program->script->parts;
    struct wh_script_part part = {&program->threads[parts->len], steps, channel};
    g_array_append_val(parts, part);
}

#define STEPS(program, ...)                                             \
    add_steps((program)->script, (const struct wh_step[]){__VA_ARGS__}, \
              sizeof((struct wh_step[]){__VA_ARGS__}) / sizeof(struct wh_step))
#define STEP(kind, index)                 \
    {                                     \
        WH_STEP_##kind, .target = (index) \
    }
#define COMPUTE(ms)                                   \
    {                                                 \
        WH_STEP_WORK, .time_ns[WH_WITH_GIL] = (ms)*MS \
    }
#define SLEEP(ms)                                                \
    {                                                            \
        WH_STEP_WORK, .count = 1, .time_ns[WH_RESTING] = (ms)*MS \
    }

/* The main thread joins two that each take these steps. */
#define TWO_THREADS(program, ...)                                                       \
    do {                                                                                \
        add_part(program, STEPS(program, STEP(AWAIT, 1), STEP(AWAIT, 2)), WH_NO_INDEX); \
        add_part(program, STEPS(program, __VA_ARGS__, STEP(REACH, 1)), WH_NO_INDEX);    \
        add_part(program, STEPS(program, __VA_ARGS__, STEP(REACH, 2)), WH_NO_INDEX);    \
    } while (0)

static struct wh_playback play(const struct program *program, double cores)
{
    struct wh_conditions conditions = {cores, .unfollowed = 1, .cut = 1, .crowding = 1};
    return wh_play(program->script, program->change, &conditions, NULL);
}

static uint64_t length_ms(const struct program *program, double cores)
{
    return (uint64_t)round(play(program, cores).length_ns / MS);
}

static void holds_of_a_lock_follow_one_another_until_it_is_taken_away(void **state)
{
    struct program *program = *state;
    TWO_THREADS(program, STEP(TAKE, 0), SLEEP(100), STEP(GIVE, 0));
    assert_int_equal(length_ms(program, 1), 200);
    g_ptr_array_add(program->change->unlocked, &program->lock);
    assert_int_equal(length_ms(program, 1), 100);
}

static void computing_overlaps_only_without_the_gil_and_with_cores_for_it(void **state)
{
    struct program *program = *state;
    TWO_THREADS(program, COMPUTE(100));
    assert_int_equal(length_ms(program, 2), 200);
    wh_change_drop_gil(program->change);
    assert_int_equal(length_ms(program, 2), 100);
    assert_int_equal(length_ms(program, 1), 200);
}

static void a_faster_line_shortens_its_share_of_the_samples(void **state)
{
    struct program *program = *state;
    const struct wh_function function = {.file = "/srv/app.py"};
    const struct wh_stack slow = {NULL, &function, .line = 31},
                          other = {NULL, &function, .line = 7};
    const struct wh_spot spots[] = {{&slow, WH_RESTING, 300}, {&other, WH_RESTING, 100}};
    g_array_append_vals(WH_AT(program->script->scenes, wh_scene, 0)->spots, spots, 2);
    add_part(program, STEPS(program, SLEEP(100)), WH_NO_INDEX);
    g_array_append_vals(program->change->speed_ups, &(struct wh_speed_up){"app.py", 31, 0.8}, 1);
    assert_int_equal(length_ms(program, 1), 40);
}

static void jobs_are_shared_among_as_many_workers_as_there_are(void **state)
{
    struct program *program = *state;
    struct wh_channel *channel = WH_AT(program->script->channels, wh_channel, 0);
    channel->stock = 6;
    channel->workers = 2;
    for (uint32_t rank = 0; rank < channel->stock; rank++)
        g_array_append_vals(channel->jobs,
                            &(struct wh_job){STEPS(program, SLEEP(10)), .rank = rank}, 1);
    program->script->points += channel->stock;
    add_part(program, STEPS(program, STEP(AWAIT, program->script->points - 1)), WH_NO_INDEX);
    add_part(program, (struct wh_steps){0}, 0);
    add_part(program, (struct wh_steps){0}, 0);
    assert_int_equal(length_ms(program, 1), 30);

    const uint32_t sizes[][2] = {{1, 60}, {3, 20}, {100, 10}};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        g_array_append_vals(program->change->resizings,
                            &(struct wh_resizing){&program->queue, sizes[i][0]}, 1);
        assert_int_equal(length_ms(program, 1), sizes[i][1]);
    }
}

static void a_wait_that_nobody_ends_is_forced_and_counted(void **state)
{
    struct program *program = *state;
    add_part(program, STEPS(program, STEP(GET, 0), SLEEP(10)), WH_NO_INDEX);
    struct wh_playback playback = play(program, 1);
    assert_int_equal(playback.forced, 1);
    assert_int_equal(playback.halts, 1);
    assert_int_equal(length_ms(program, 1), 10);
}

static void an_axis_stands_still_in_its_stops_however_they_overlap(void **state G_GNUC_UNUSED)
{
    g_auto(wh_axis) axis = {0};
    wh_axis_add_stop(&axis, (struct wh_period){70, 80});
    wh_axis_add_stop(&axis, (struct wh_period){20, 40});
    wh_axis_add_stop(&axis, (struct wh_period){10, 30});
    wh_axis_finish(&axis);
    assert_int_equal(wh_axis_length(&axis, 0, 100), 60);
    assert_int_equal(wh_axis_length(&axis, 15, 35), 0);
    assert_int_equal(wh_axis_time(&axis, 10), 10);
    assert_int_equal(wh_axis_time(&axis, 11), 41);
    for (uint64_t reading = 0; reading < 100; reading++)
        assert_int_equal(wh_axis_reading(&axis, wh_axis_time(&axis, reading)), reading);
}

static void alarms_go_off_in_order(void **state G_GNUC_UNUSED)
{
    g_autoptr(GArray) alarms = WH_ARRAY_OF(struct wh_alarm);
    for (int i = 0; i < 101; i++)
        wh_alarm_set(alarms, (struct wh_alarm){.at_ns = i * 37 % 101});
    for (int i = 0; i < 101; i++)
        assert_int_equal(wh_alarm_take_first(alarms).at_ns, i);
    assert_true(isinf(wh_first_alarm_ns(alarms)));
}

#define SCRIPT_TEST(name) cmocka_unit_test_setup_teardown(name, make_program, free_program)

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRIPT_TEST(holds_of_a_lock_follow_one_another_until_it_is_taken_away),
        SCRIPT_TEST(computing_overlaps_only_without_the_gil_and_with_cores_for_it),
        SCRIPT_TEST(a_faster_line_shortens_its_share_of_the_samples),
        SCRIPT_TEST(jobs_are_shared_among_as_many_workers_as_there_are),
        SCRIPT_TEST(a_wait_that_nobody_ends_is_forced_and_counted),
        cmocka_unit_test(an_axis_stands_still_in_its_stops_however_they_overlap),
        cmocka_unit_test(alarms_go_off_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
