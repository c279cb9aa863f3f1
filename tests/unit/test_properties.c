/* Seeded recordings with gaps and noise: what must hold of every report still does. */
#include "analysis/export/export.h"
#include "analysis/output/text.h"
#include "tests/unit/feed.h"

#include <jansson.h>

enum {
    SEEDS = 200,
    THREADS = 6,
    RESOURCES = 8,
    STACKS = 8,
};

struct world {
    struct feed feed;
    GRand *dice;
    double loss;
    bool is_watched; /* a report is made in the middle and at the end of each keyframe */
    struct wh_thread_totals_event totals[THREADS + 1];
    struct wh_usage_event usages[THREADS + 1][RESOURCES + 1];
};

static uint32_t roll(struct world *world, uint32_t sides)
{
    return (uint32_t)g_rand_int_range(world->dice, 0, (gint32)sides);
}

static struct feed *lossy(struct world *world)
{
    if (!world->feed.lose && g_rand_double(world->dice) < world->loss)
        world->feed.lose = 1 + roll(world, 40);
    return &world->feed;
}

static void define(struct world *world)
{
    static const char *const names[] = {
        "worker-1",       "worker-2",
        "worker-3",       "追跡追跡追跡追跡追跡追跡追跡追跡追跡追跡追跡追跡追跡追跡追跡",
        "\033[31m\xff\n", ""};
    for (uint32_t id = 1; id <= THREADS; id++)
        FEED(lossy(world), thread, .thread = id, .tid = id, .name = names[id - 1]);
    for (uint32_t id = 2; id < STACKS; id++) /* callers at random, so with cycles */
        feed_frame(lossy(world), id, roll(world, STACKS), names[id % THREADS], id % 3, "f");
    for (uint32_t id = 1; id <= RESOURCES; id++)
        FEED(lossy(world), resource, .resource = id, .name = names[roll(world, THREADS)],
             .kind = id < 5 ? id % 3 : roll(world, WH_COUNT_OF(kind)), .site = roll(world, STACKS),
             .capacity = roll(world, 2));
}

static void advance(struct world *world, uint32_t id)
{
    struct wh_thread_totals_event *totals = &world->totals[id];
    totals->thread = id;
    totals->gil_held_ns += roll(world, 10 * MS);
    totals->gil_wait_ns += roll(world, 10 * MS);
    totals->queue_wait_ns += roll(world, 10 * MS);
    totals->nogil_cpu_ns = roll(world, 10 * MS); /* an estimate, which can go down */
    totals->lock_held_ns += roll(world, 100 * MS);
    uint32_t resource = 1 + roll(world, RESOURCES);
    struct wh_usage_event *usage = &world->usages[id][resource];
    uint64_t wait_ns = roll(world, 50 * MS);
    totals->lock_wait_ns += wait_ns;
    usage->wait_ns += wait_ns;
    feed_totals(lossy(world), *totals);
    FEED(lossy(world), usage, .thread = id, .resource = resource, .wait_ns = usage->wait_ns,
         .contentions = ++usage->contentions);
    FEED(lossy(world), blame, .resource = resource, .holder = roll(world, THREADS + 2),
         .waiter = roll(world, 8) ? id : 0, .stack = roll(world, STACKS),
         .cause = roll(world, WH_COUNT_OF(cause)), .time_ns = wait_ns + roll(world, MS));
}

static void add_noise(struct world *world)
{
    uint32_t thread = roll(world, THREADS + 2);
    uint32_t other = roll(world, THREADS + 2);
    uint32_t resource = roll(world, RESOURCES + 2);
    uint32_t stack = roll(world, STACKS + 2);
    uint32_t op = roll(world, WH_OPS);
    uint64_t ns = roll(world, 2000 * MS);
    FEED(lossy(world), open_wait, thread, resource, 1, op, WH_LOCK_WAIT, BOOT_NS, stack,
         .holder = other);
    FEED(lossy(world), open_hold, other, resource, 1, .start_ns = BOOT_NS, .stack = stack);
    FEED(lossy(world), wait_tally, thread, resource, op, stack, .count = 1, .time_ns = ns);
    FEED(lossy(world), blame_sample, resource, op, thread, stack, .count = 1, .time_ns = ns,
         .activity = roll(world, WH_COUNT_OF(activity)), .waits_for = roll(world, RESOURCES));
    FEED(lossy(world), sample, thread, stack, roll(world, WH_STATES), .count = 1, .time_ns = ns);
    FEED(lossy(world), wait, thread, resource, 1, op, .start_ns = ns, .duration_ns = ns);
    FEED(lossy(world), hold, thread, resource, 1, roll(world, WH_COUNT_OF(cause)), ns, ns, ns,
         .stack = stack);
    FEED(lossy(world), gc, thread, 2, ns, ns, stack);
    FEED(lossy(world), queue_tally, resource, op, op, ns, ns);
    FEED(lossy(world), histogram, resource, WH_MEASURE_WAIT, ns, LIST(roll(world, 360)), LIST(op));
    FEED(lossy(world), lock_order, thread, LIST(op, stack), LIST(resource, other), LIST(stack, 2),
         .episode = 0);
}

static void watch(const struct world *world)
{
    if (world->is_watched)
        wh_report_free(wh_report_of(wh_builder_ledgers(world->feed.builder), NULL));
}

static struct wh_report *record(struct world *world)
{
    uint32_t last = 1 + roll(world, 25);
    double loss = roll(world, 4) * 0.01;
    for (uint64_t round = 0; round <= last; round++) {
        world->loss = round ? loss : 0;
        feed_begin(lossy(world), 100 + round * 100, round % 10 == 0);
        if (round % 10 == 0)
            define(world);
        for (uint32_t id = 1; id <= THREADS; id++) {
            advance(world, id);
            add_noise(world);
        }
        watch(world);
        if (round == last)
            world->feed.lose = 0;
        feed_end(round == last ? &world->feed : lossy(world), WH_REASON_PERIODIC);
        watch(world);
    }
    return feed_report(&world->feed);
}

static void check_states(const struct wh_report *report)
{
    assert_int_equal(first_process(report)->threads->len, THREADS);
    WH_EACH (struct wh_thread, thread, first_process(report)->threads) {
        uint64_t life_ns = thread->end_ns - thread->start_ns;
        assert_in_range(thread->end_ns, thread->start_ns, report->recording->duration_ns);
        assert_in_range(thread->lock_held_ns, 0, life_ns);
        for (int state = 0; state < WH_STATES; state++) {
            assert_in_range(thread->time_ns[state], 0, life_ns);
            life_ns -= thread->time_ns[state];
        }
        assert_int_equal(life_ns, 0);
    }
}

static void check_blame(const struct wh_resource *resource)
{
    uint64_t waited_ns[THREADS + 1] = {0};
    WH_EACH (struct wh_usage, usage, resource->usages)
        waited_ns[usage->actor->id] += usage->wait_ns;
    uint64_t left_ns = resource->wait_ns;
    WH_EACH (struct wh_tally, blame, resource->blames) {
        assert_in_range(blame->time_ns, 1, left_ns);
        left_ns -= blame->time_ns;
        if (blame->waiter) {
            assert_in_range(blame->time_ns, 1, waited_ns[blame->waiter->id]);
            waited_ns[blame->waiter->id] -= blame->time_ns;
        }
    }
    assert_int_equal(left_ns, resource->unattributed_ns);
}

static char *json_of(const struct wh_report *report)
{
    char *json = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&json, &length);
    assert_true(wh_write_json(report, stream, NULL));
    fclose(stream);
    return json;
}

static void check_outputs(const struct wh_report *report, bool unfold)
{
    g_autofree char *text = report_text(report, (struct wh_text_options){.unfold = unfold});
    assert_true(g_utf8_validate(text, -1, NULL));
    assert_null(strchr(text, '\033'));
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++)
        assert_in_range(wh_text_width(*line), 0, WH_TEXT_WIDTH);

    g_autofree char *json = json_of(report);
    json_auto_t *parsed = json_loads(json, 0, NULL);
    assert_int_equal(json_array_size(json_object_get(parsed, "threads")), THREADS);
}

static char *exported(const struct wh_report *report, const struct wh_format *format)
{
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    assert_true(format->write(&(struct wh_export){.report = report}, stream, NULL));
    fclose(stream);
    assert_true(g_utf8_validate(text, -1, NULL));
    return text;
}

static void check_pictures(const struct wh_report *report)
{
    g_autofree char *trace = exported(report, &wh_perfetto_format);
    json_auto_t *parsed = json_loads(trace, 0, NULL);
    assert_true(json_array_size(json_object_get(parsed, "traceEvents")) > THREADS);

    g_autofree char *page = exported(report, &wh_html_format);
    const char *data = strchr(strstr(page, "<script id=\"data\""), '>') + 1;
    json_auto_t *shown = json_loadb(data, strcspn(data, "<"), 0, NULL);
    assert_int_equal(json_integer_value(json_object_get(shown, "thread_count")), THREADS);
}

static void every_report_is_consistent(G_GNUC_UNUSED void **state)
{
    uint32_t partial = 0;
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
        struct wh_analysis_options options = {.keep_timeline = seed % 2};
        struct world world = {.feed = feed_new(&options), .dice = dice};
        g_autoptr(wh_report) report = record(&world);
        const struct wh_recording *recording = report->recording;
        assert_int_equal(recording->events + recording->lost_events,
                         world.feed.envelope.origin.seq);
        assert_int_equal(recording->partial, recording->lost_events > 0);
        partial += recording->partial;
        check_states(report);
        WH_EACH (struct wh_resource, resource, first_process(report)->resources)
            check_blame(resource);
        check_outputs(report, seed % 3 == 0);
        if (seed % 4 == 1)
            check_pictures(report);
    }
    assert_in_range(partial, SEEDS / 2, SEEDS - 1);
}

static char *all_said_of(uint32_t seed, bool is_watched)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
    struct wh_analysis_options options = {.keep_timeline = true};
    struct world world = {.feed = feed_new(&options), .dice = dice, .is_watched = is_watched};
    g_autoptr(wh_report) report = record(&world);
    g_autofree char *json = json_of(report);
    g_autofree char *timeline = exported(report, &wh_perfetto_format);
    return g_strconcat(json, timeline, NULL);
}

static void making_a_report_leaves_the_ledgers_unchanged(G_GNUC_UNUSED void **state)
{
    for (uint32_t seed = 0; seed < SEEDS / 10; seed++) {
        g_autofree char *once = all_said_of(seed, false);
        g_autofree char *often = all_said_of(seed, true);
        assert_string_equal(often, once);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_report_is_consistent),
        cmocka_unit_test(making_a_report_leaves_the_ledgers_unchanged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
