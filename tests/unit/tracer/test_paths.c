/* The folding of paths, and their fitting to routes. */
#include "tests/unit/tracer/unit.h"
#include "tracer/state/requests/paths.h"

#include <string.h>

static void whatever_could_be_a_value_is_folded(UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"/", "/"},
        {"/api/v2/order-items/getAll/", "/api/v2/order-items/getAll/"},
        {"/static/app.js", "/static/app.js"},
        {"/orders/17/lines/3", "/orders/*/lines/*"},
        {"/u/ann@example.com", "/u/*"},
        {"/s/6f9619ff-8b86-d011-b42d-00c04fc964ff", "/s/*"},
        {"/s/QWERTY/aBcDeFgH/xkcdwqzp", "/s/*/*/*"},
        {"/s/correcthorsebatterystaple", "/s/*"},
        {"/password-reset/open/sesame", "/password-reset/*/*"},
        {"/a;jsessionid=x/b?c=d", "/*/*"},
        {"/\x1b[31m/<script>", "/*/*"},
    };
    for (size_t i = 0; i < WH_LENGTH(cases); i++) {
        char folded[WH_PATH_SIZE];
        wh_path_fold(folded, cases[i][0], strlen(cases[i][0]));
        assert_string_equal(folded, cases[i][1]);
    }
}

static void a_route_of_any_notation_names_the_paths_that_it_fits(UNUSED void **state)
{
    static const char *const cases[][3] = {
        {"/orders/<int:id>", "/orders/7", "/orders/<int:id>"},
        {"orders/<id>/", "/orders/7/", "/orders/<id>/"},
        {"/files/{name:path}", "/files/a/b.txt", "/files/{name:path}"},
        {"/users/:name/posts", "/users/ann/posts", "/users/:name/posts"},
        {"^feeds/(?P<year>[0-9]{4})\\.xml$", "/feeds/2020.xml", "/feeds/<year>.xml"},
        {"/orders/{id}", "/shops/12/orders/7", "/shops/*/orders/{id}"},
        {"/orders/<id>", "/orders/7/lines", NULL},
        {"/orders/<id>", "/orders/", NULL},
        {"/orders/<secret>", "/orders/<secret>", NULL},
        {"/", "/orders/", NULL},
    };
    for (size_t i = 0; i < WH_LENGTH(cases); i++) {
        int start = wh_route_fit(cases[i][0], cases[i][1]);
        assert_int_equal(start >= 0, cases[i][2] != NULL);
        if (start < 0)
            continue;
        char joined[WH_PATH_SIZE];
        wh_route_join(joined, cases[i][0], cases[i][1], (size_t)start);
        assert_string_equal(joined, cases[i][2]);
    }
}

static void a_long_path_cannot_make_fitting_slow(UNUSED void **state)
{
    char path[WH_PATH_SIZE] = "/";
    memset(path + 1, 'a', sizeof path - 2);
    assert_int_equal(wh_route_fit("/<a><b><c><d><e><f><g><h>!", path), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whatever_could_be_a_value_is_folded),
        cmocka_unit_test(a_route_of_any_notation_names_the_paths_that_it_fits),
        cmocka_unit_test(a_long_path_cannot_make_fitting_slow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
