/* What the page has much of is in arrays of integers, which are shorter than objects. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

json_t *wh_page_numbers(json_t *row, const json_int_t *numbers, size_t count);
/* Appends its integer arguments to the array `row`, and gives that. */
#define WH_EXTEND(row, ...)                                 \
    wh_page_numbers(row, (const json_int_t[]){__VA_ARGS__}, \
                    sizeof((const json_int_t[]){__VA_ARGS__}) / sizeof(json_int_t))
#define WH_ROW(...) WH_EXTEND(json_array(), __VA_ARGS__)

struct wh_page_periods {
    json_t *list;
    uint64_t previous_ns; /* differences from the row before are shorter than moments */
};

/* Adds a row with the three fields that all periods begin with, and lends it for the rest. */
json_t *wh_page_add_period(struct wh_page_periods *rows, uint64_t start_ns, uint64_t end_ns,
                           bool unfinished);
