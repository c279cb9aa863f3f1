/* Packed events, and threads that are only said to be still. */
#include "analysis/model/ledger/take.h"
#include "tests/unit/feed.h"

/* The tracer's own encoder, which needs nothing else of the tracer. */
#include "tracer/recorder/pack.c" // NOLINT(bugprone-suspicious-include)

enum {
    SEEDS = 200
};

static struct {
    GArray *events;
    guint taken;
} expected;

static uint64_t random_number(GRand *random)
{
    uint64_t number = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
    return number >> g_rand_int_range(random, 0, 64);
}

static struct wh_event random_event(GRand *random)
{
    static const char *const texts[] = {"", "a", "Thread-1 (work)", "追跡"};
    static const uint32_t items[] = {0, 1, 128, UINT32_MAX};
    struct wh_event event = {.type = g_rand_int_range(random, WH_EVENT_process, WH_EVENT_pack)};
    for (const struct wh_field *field = wh_fields_of(event.type); field->type; field++) {
        void *value = (char *)&event + field->offset;
        uint64_t number = g_rand_boolean(random) ? random_number(random) : 0;
        if (field->type == WH_FIELD_TEXT)
            *(const char **)value = texts[number % G_N_ELEMENTS(texts)];
        else if (field->type == WH_FIELD_LIST)
            *(struct wh_list *)value = (struct wh_list){items, number % 5};
        else if (field->type == WH_FIELD_FLAG)
            *(bool *)value = number % 2;
        else if (field->type == WH_FIELD_U64)
            *(uint64_t *)value = number;
        else
            *(uint32_t *)value = field->enumerators ? number % field->enumerators : number;
    }
    return event;
}

static void assert_next(G_GNUC_UNUSED struct wh_ledger *ledger, const struct wh_event *event)
{
    const struct wh_event *sent =
        &g_array_index(expected.events, struct wh_event, expected.taken++);
    assert_int_equal(event->type, sent->type);
    for (const struct wh_field *field = wh_fields_of(sent->type); field->type; field++) {
        const void *got = value_of(event, field);
        const void *wanted = value_of(sent, field);
        if (field->type == WH_FIELD_TEXT) {
            assert_string_equal(text_of(got), text_of(wanted));
        } else if (field->type == WH_FIELD_LIST) {
            const struct wh_list *list = got, *whole = wanted;
            assert_int_equal(list->length, whole->length);
            for (uint32_t i = 0; i < list->length; i++)
                assert_int_equal(list->items[i], whole->items[i]);
        } else {
            assert_int_equal(number_of(got, field->type), number_of(wanted, field->type));
        }
    }
}

static void fill(struct wh_pack *pack, GRand *random, GArray *events)
{
    while (wh_pack_has_room(pack)) {
        struct wh_event event = random_event(random);
        assert_true(wh_pack_add(pack, &event));
        g_array_append_val(events, event);
    }
}

static void any_events_come_out_as_they_went_in(G_GNUC_UNUSED void **state)
{
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GArray) events = g_array_new(FALSE, FALSE, sizeof(struct wh_event));
        struct wh_pack pack = {0};
        fill(&pack, random, events);
        expected.events = events;
        expected.taken = 0;
        struct wh_event event = wh_pack_event(&pack);
        assert_true(wh_unpack(NULL, &event.pack, assert_next));
        assert_int_equal(expected.taken, events->len);
    }
}

static void assert_sound(G_GNUC_UNUSED struct wh_ledger *ledger, const struct wh_event *event)
{
    for (const struct wh_field *field = wh_fields_of(event->type); field && field->type; field++) {
        const void *value = value_of(event, field);
        if (field->type == WH_FIELD_TEXT)
            assert_in_range(strlen(*(const char *const *)value), 0, UINT8_MAX);
        else if (field->enumerators)
            assert_in_range(number_of(value, field->type), 0, field->enumerators - 1);
    }
}

static void a_damaged_pack_gives_only_sound_events(G_GNUC_UNUSED void **state)
{
    unsigned refused = 0;
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GArray) events = g_array_new(FALSE, FALSE, sizeof(struct wh_event));
        struct wh_pack pack = {0};
        fill(&pack, random, events);
        for (int i = 0; i < 5; i++)
            pack.words[g_rand_int(random) % (pack.size / 4)] = g_rand_int(random);
        struct wh_event event = wh_pack_event(&pack);
        refused += !wh_unpack(NULL, &event.pack, assert_sound);
    }
    assert_in_range(refused, SEEDS / 2, SEEDS);
}

static void an_event_that_is_too_long_leaves_the_pack_whole(G_GNUC_UNUSED void **state)
{
    g_autoptr(GArray) events = g_array_new(FALSE, FALSE, sizeof(struct wh_event));
    g_autofree char *name = g_strnfill(300, 'x');
    struct wh_event event = {.type = WH_EVENT_thread, .thread = {.thread = 1, .name = "short"}};
    struct wh_pack pack = {0};
    assert_true(wh_pack_add(&pack, &event));
    g_array_append_val(events, event);
    event.thread.name = name;
    assert_false(wh_pack_add(&pack, &event));
    expected.events = events;
    expected.taken = 0;
    event = wh_pack_event(&pack);
    assert_true(wh_unpack(NULL, &event.pack, assert_next));
    assert_int_equal(expected.taken, 1);
}

/* Thread "a" waits for the lock from the start, and "b" sleeps. */
static struct feed started(void)
{
    struct feed feed = feed_new(NULL);
    feed_start(&feed, (const char *const[]){"a", "b", NULL});
    FEED(&feed, resource, .resource = 1, .kind = WH_KIND_LOCK, .name = "lock");
    feed_end(&feed, WH_REASON_PERIODIC);
    feed_begin(&feed, 100, false);
    TOTALS(&feed, .thread = 1, .lock_wait_ns = 100 * MS);
    FEED(&feed, usage, .thread = 1, .resource = 1, .contentions = 1, .wait_ns = 100 * MS);
    FEED(&feed, open_wait, .thread = 1, .resource = 1, .state = WH_LOCK_WAIT, .start_ns = BOOT_NS);
    TOTALS(&feed, .thread = 2);
    feed_end(&feed, WH_REASON_PERIODIC);
    return feed;
}

static void both_are_still(struct feed *feed, uint64_t at_ms)
{
    feed_begin(feed, at_ms, false);
    FEED(feed, still, .first_thread = 1, .threads = 2, .end_ns = BOOT_NS + at_ms * MS);
    feed_end(feed, WH_REASON_PERIODIC);
}

static void assert_known_until(struct feed *feed, uint64_t ms, uint32_t keyframes)
{
    g_autoptr(wh_report) report = feed_report(feed);
    const struct wh_process *process = first_process(report);
    assert_int_equal(thread_named(process, "a")->time_ns[WH_LOCK_WAIT], ms * MS);
    assert_int_equal(thread_named(process, "b")->time_ns[WH_BLOCKED], ms * MS);
    assert_int_equal(resource_labelled(process, "lock")->wait_ns, ms * MS);
    const struct wh_moment *last = process->moments->pdata[process->moments->len - 1];
    assert_int_equal(last->waits->len, 1);
    assert_int_equal(g_array_index(last->waits, struct wh_open, 0).keyframes, keyframes);
}

static void still_threads_go_on_as_they_were(G_GNUC_UNUSED void **state)
{
    struct feed feed = started();
    both_are_still(&feed, 200);
    feed_begin(&feed, 300, false); /* one that is put off */
    both_are_still(&feed, 400);
    assert_known_until(&feed, 400, 3);
}

static void after_a_loss_nothing_is_known_of_still_threads(G_GNUC_UNUSED void **state)
{
    struct feed feed = started();
    both_are_still(&feed, 200);
    feed.lose = 3;
    both_are_still(&feed, 300);
    both_are_still(&feed, 400);
    assert_known_until(&feed, 200, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_events_come_out_as_they_went_in),
        cmocka_unit_test(a_damaged_pack_gives_only_sound_events),
        cmocka_unit_test(an_event_that_is_too_long_leaves_the_pack_whole),
        cmocka_unit_test(still_threads_go_on_as_they_were),
        cmocka_unit_test(after_a_loss_nothing_is_known_of_still_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
