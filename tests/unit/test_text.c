/* Units, escapes, widths and crews in the text report. */
#include "analysis/model/words.h"
#include "analysis/output/text.h"
#include "tests/unit/feed.h"

static void units_keep_three_digits(G_GNUC_UNUSED void **state)
{
    assert_string_equal(wh_duration(0).text, "0 s");
    assert_string_equal(wh_duration(999).text, "999 ns");
    assert_string_equal(wh_duration(9996).text, "10.0 µs");
    assert_string_equal(wh_duration(999600).text, "1.00 ms");
    assert_string_equal(wh_duration(123456 * MS).text, "123 s");
    assert_string_equal(wh_duration(1200000 * MS).text, "20.0 min");
    assert_string_equal(wh_count(12005).text, "12,005");
    assert_string_equal(wh_count(12345678).text, "12.3 M");
    assert_string_equal(wh_percent(0.001).text, "<1%");
}

static void text_stays_text(G_GNUC_UNUSED void **state)
{
    g_autofree char *escaped = wh_text_escape("é\033[0m\n\xff\xc2\x9b追\xe8");
    assert_string_equal(escaped, "é\\x1b[0m\\n\\xff\\u009b追\\xe8");
    assert_int_equal(wh_text_width("e\xcc\x81追"), 3);
    g_autofree char *fitted = wh_text_fit("一二三四五六", 8);
    assert_string_equal(fitted, "一二…六");
}

static void wrapping_keeps_a_number_with_its_unit(G_GNUC_UNUSED void **state)
{
    g_autoptr(GString) out = g_string_new(NULL);
    g_autofree char *word = g_strnfill(WH_TEXT_WIDTH - 6, 'x');
    wh_text_wrap(&(struct wh_text){.out = out}, WH_STYLE_PLAIN, 2, "%s 12 ms long", word);
    assert_true(g_str_has_suffix(out->str, "x\n  12 ms long\n"));
}

static void like_named_threads_fold(G_GNUC_UNUSED void **state)
{
    struct feed feed = feed_new(NULL);
    feed_start(&feed,
               (const char *[]){"Pool-0_0", "Pool-0_1", "Pool-0_12", "Pool-1_0", "Thread-1 (s3)",
                                "Thread-2 (s3)", "Thread-3 (s3)", "Thread-4 (db)", NULL});
    g_autoptr(wh_report) report = feed_exit(&feed);
    g_autofree char *folded = report_text(report, (struct wh_text_options){0});
    assert_non_null(strstr(folded, "Pool-0_* ×3"));
    assert_non_null(strstr(folded, "Thread-* (s3) ×3"));
    assert_non_null(strstr(folded, "Pool-1_0"));
    assert_non_null(strstr(folded, "Thread-4 (db)"));
    assert_null(strstr(folded, "Pool-0_12"));
    g_autofree char *unfolded = report_text(report, (struct wh_text_options){.unfold = true});
    assert_non_null(strstr(unfolded, "Pool-0_12"));
}

static void the_gil_verdict_follows_the_figures(G_GNUC_UNUSED void **state)
{
    static const struct {
        bool free_threaded;
        uint64_t held_ms, wait_ms;
        const char *verdict;
    } cases[] = {
        {false, 900, 5, "GIL: uncontended. Held 90%"},
        {false, 400, 300, "GIL: contended"},
        {false, 950, 50, "GIL: lightly contended"},
        {true, 5, 0, "GIL: disabled"},
        {true, 900, 0, "GIL: uncontended"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct feed feed = feed_new(NULL);
        feed_start(&feed, (const char *[]){"main", NULL});
        FEED(&feed, process, .free_threaded = cases[i].free_threaded);
        feed_end(&feed, WH_REASON_PERIODIC);
        feed_begin(&feed, 1000, false);
        TOTALS(&feed, .thread = 1, .gil_held_ns = cases[i].held_ms * MS,
               .gil_wait_ns = cases[i].wait_ms * MS, .cpu_ns = 900 * MS);
        g_autoptr(wh_report) report = feed_exit(&feed);
        g_autofree char *text = report_text(report, (struct wh_text_options){0});
        assert_non_null(strstr(text, cases[i].verdict));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(units_keep_three_digits),
        cmocka_unit_test(text_stays_text),
        cmocka_unit_test(wrapping_keeps_a_number_with_its_unit),
        cmocka_unit_test(like_named_threads_fold),
        cmocka_unit_test(the_gil_verdict_follows_the_figures),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
