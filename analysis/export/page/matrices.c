#include "analysis/export/page/page.h"

#include "analysis/picture/matrix.h"

enum {
    MOST_CELLS = 20000
};

static void add_matrix(struct wh_page *page, json_t *list, const struct wh_matrix *matrix,
                       json_int_t process)
{
    if (!matrix->cells->len)
        return;
    json_t *parties = json_array(), *cells = json_array();
    WH_EACH (const struct wh_matrix_party, party, matrix->parties)
        json_array_append_new(parties,
                              json_pack("{sI so}", "actor", wh_page_actor(page, party->actor),
                                        "pool", wh_json_text(party->pool)));
    WH_EACH (const struct wh_matrix_cell, cell, matrix->cells)
        json_array_append_new(cells, WH_ROW(cell->holder->index, cell->waiter->index, cell->for_gil,
                                            cell->time_ns, wh_page_resource(page, cell->chiefly)));
    json_array_append_new(
        list, json_pack("{sI so so}", "process", process, "parties", parties, "cells", cells));
}

json_t *wh_page_matrices(struct wh_page *page)
{
    const struct wh_recording *recording = page->report->recording;
    guint most_cells = MOST_CELLS / MAX(recording->processes->len, 1);
    json_t *list = json_array();
    g_autoptr(wh_matrix) between = wh_matrix_between_processes(recording, MOST_CELLS / 4);
    add_matrix(page, list, between, -1);
    WH_EACH (const struct wh_process, process, recording->processes) {
        g_autoptr(wh_matrix) matrix = wh_matrix_of(process, most_cells);
        add_matrix(page, list, matrix, process->index);
    }
    return list;
}
