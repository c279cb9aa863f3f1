#include "analysis/export/page/rows.h"

json_t *wh_page_numbers(json_t *row, const json_int_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        json_array_append_new(row, json_integer(numbers[i]));
    return row;
}

json_t *wh_page_add_period(struct wh_page_periods *rows, uint64_t start_ns, uint64_t end_ns,
                           bool unfinished)
{
    json_t *row = WH_ROW((json_int_t)(start_ns - rows->previous_ns), end_ns - start_ns, unfinished);
    json_array_append_new(rows->list, row);
    rows->previous_ns = start_ns;
    return row;
}
