/* Keeps the laps that analysis/model/lap.h describes, in bounded room. */
#include "analysis/model/ledger/take.h"

enum {
    MOST_OF_ONE = 128,
    MOST_IN_ALL = 1 << 17,
};

static void add(struct wh_laps *laps, const struct wh_lap *lap, bool is_usage)
{
    GArray *list = laps->list;
    struct wh_lap *last = list->len ? &g_array_index(list, struct wh_lap, list->len - 1) : NULL;
    if (!last || lap->to_ns - last->from_ns > laps->longest_ns) {
        g_array_append_vals(list, lap, 1);
        return;
    }
    last->to_ns = lap->to_ns;
    last->count += lap->count;
    for (int effort = 0; effort < WH_EFFORTS && !is_usage; effort++)
        last->effort_ns[effort] += lap->effort_ns[effort];
    if (!is_usage)
        return;
    last->wait_ns += lap->wait_ns;
    last->held_ns += lap->held_ns;
    last->taken_ns = lap->count ? lap->taken_ns : last->taken_ns;
    last->instance = lap->instance ?: last->instance;
}

static void coarsen(struct wh_laps *laps, bool is_usage)
{
    g_autoptr(GArray) fine = laps->list;
    uint64_t all_ns = g_array_index(fine, struct wh_lap, fine->len - 1).to_ns -
                      g_array_index(fine, struct wh_lap, 0).from_ns;
    *laps = (struct wh_laps){WH_ARRAY_OF(struct wh_lap), all_ns / (MOST_OF_ONE / 3)};
    WH_EACH_IN (const struct wh_lap, lap, fine)
        add(laps, lap, is_usage);
}

void wh_lap_take(struct wh_ledger *ledger, struct wh_laps *laps, const struct wh_lap *lap,
                 bool is_usage)
{
    ledger->lacks_laps |= ledger->ledgers->laps >= MOST_IN_ALL;
    if (!ledger->has_baseline || ledger->lacks_laps || lap->to_ns < lap->from_ns)
        return;
    laps->list = laps->list ?: WH_ARRAY_OF(struct wh_lap);
    ledger->ledgers->laps -= laps->list->len;
    add(laps, lap, is_usage);
    if (laps->list->len > MOST_OF_ONE)
        coarsen(laps, is_usage);
    ledger->ledgers->laps += laps->list->len;
}

void wh_lap_note_loan(struct wh_ledger *ledger, const struct wh_open_hold_event *loan)
{
    const enum wh_op takes[] = {WH_OP_GET, WH_OP_WAIT, WH_OP_ACQUIRE};
    for (size_t i = 0; i < G_N_ELEMENTS(takes); i++) {
        struct wh_usage_event key = {.thread = loan->thread, loan->resource, takes[i]};
        const struct wh_usage_account *account = g_hash_table_lookup(ledger->usages, &key);
        GArray *list = account ? account->laps.list : NULL;
        if (!list)
            continue;
        struct wh_lap *last = &g_array_index(list, struct wh_lap, list->len - 1);
        if (last->count && loan->start_ns >= last->from_ns && loan->start_ns <= last->to_ns) {
            last->taken_ns = loan->start_ns;
            last->instance = loan->instance;
        }
        return;
    }
}
