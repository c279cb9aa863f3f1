#include "analysis/profile/listing.h"

#include "analysis/model/each.h"
#include "analysis/pattern.h"

#include <string.h>

static uint64_t sort_value(const struct wh_row *row, const struct wh_listing *listing)
{
    bool counted = listing->selection.counted;
    switch (listing->options.sort) {
    case WH_SORT_SELF:
        return row->self.ns;
    case WH_SORT_CUMULATIVE:
        return row->cumulative.ns;
    case WH_SORT_CORRECTED:
        return counted ? row->self.corrected_ns : row->self.ns;
    case WH_SORT_CORRECTED_CUMULATIVE:
        return counted ? row->cumulative.corrected_ns : row->cumulative.ns;
    case WH_SORT_CALLS:
        return row->calls;
    case WH_SORT_NAME:
        return 0;
    default:
        return row->self.state_ns[listing->options.sort];
    }
}

static int in_order(const void *first, const void *second, void *pointer)
{
    const struct wh_row *a = *(struct wh_row *const *)first;
    const struct wh_row *b = *(struct wh_row *const *)second;
    const struct wh_listing *listing = pointer;
    const uint64_t keys[][2] = {
        {sort_value(a, listing), sort_value(b, listing)},
        {a->cumulative.ns, b->cumulative.ns},
        {a->self.ns, b->self.ns},
    };
    for (size_t i = 0; listing->options.sort != WH_SORT_NAME && i < G_N_ELEMENTS(keys); i++) {
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? 1 : -1;
    }
    return g_strcmp0(a->function->qualname, b->function->qualname)
               ?: g_strcmp0(a->function->file, b->function->file)
               ?: WH_COMPARE(a->line, b->line);
}

static bool passes(const struct wh_row *row, const char *filter, const GRegex *regex)
{
    if (!filter)
        return true;
    g_autofree char *label = wh_function_label(row->function, row->line);
    return wh_pattern_matches(regex, label) || wh_pattern_matches(regex, row->function->name) ||
           (strchr(filter, '/') && wh_pattern_matches(regex, row->function->file));
}

static void add_page(struct wh_listing *listing, struct wh_thread_stacks *const *threads,
                     size_t count, const GRegex *regex)
{
    struct wh_listing_page page = {wh_profile_new(threads, count, &listing->selection),
                                   g_ptr_array_new(), 0};
    WH_EACH (struct wh_row, row, page.profile->rows) {
        if ((row->calls || row->cumulative.ns) && passes(row, listing->options.filter, regex))
            g_ptr_array_add(page.rows, row);
    }
    g_ptr_array_sort_with_data(page.rows, in_order, listing);
    if (listing->options.limit && page.rows->len > (guint)listing->options.limit) {
        page.cut = page.rows->len - listing->options.limit;
        g_ptr_array_set_size(page.rows, listing->options.limit);
    }
    g_array_append_val(listing->pages, page);
}

/* A loop makes a few tasks of its own, which hardly live. */
static const uint64_t BRIEF_NS = 1000000;

static void move_mean(struct wh_call_cost *mean, struct wh_call_cost cost, int count)
{
    mean->inner_ns += (cost.inner_ns - mean->inner_ns) / count;
    mean->outer_ns += (cost.outer_ns - mean->outer_ns) / count;
}

static struct wh_counting mean_counting(const GPtrArray *chosen)
{
    struct wh_counting mean = {.whole_run = true};
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    int count = 0;
    WH_EACH (struct wh_thread_stacks, stacks, chosen) {
        struct wh_counting *counting = &stacks->thread->process->counting;
        if (!stacks->calls->len || !g_hash_table_add(seen, counting))
            continue;
        mean.whole_run &= counting->whole_run;
        if (!wh_is_calibrated(counting))
            continue;
        count++;
        move_mean(&mean.python, counting->python, count);
        move_mean(&mean.builtin, counting->builtin, count);
    }
    return mean;
}

struct wh_listing *wh_listing_new(const struct wh_recording *recording, const GPtrArray *chosen,
                                  const struct wh_selection *selection,
                                  const struct wh_listing_options *options)
{
    struct wh_listing *listing = g_new(struct wh_listing, 1);
    *listing = (struct wh_listing){
        .recording = recording,
        .chosen = chosen,
        .selection = *selection,
        .options = *options,
        .pages = g_array_new(FALSE, FALSE, sizeof(struct wh_listing_page)),
        .counting = mean_counting(chosen),
    };
    g_autoptr(GRegex) regex = options->filter ? wh_pattern_new(options->filter) : NULL;
    struct wh_thread_stacks *const *threads = (struct wh_thread_stacks **)chosen->pdata;
    if (!options->per_thread)
        add_page(listing, threads, chosen->len, regex);
    for (guint i = 0; options->per_thread && i < chosen->len; i++) {
        add_page(listing, threads + i, 1, regex);
        /* Counted calls are not told apart by task. */
        WH_EACH (struct wh_thread_stacks, tasks, threads[i]->tasks)
            if (tasks->weights->len && tasks->role->life_ns >= BRIEF_NS && !selection->counted)
                add_page(listing, &tasks, 1, regex);
    }
    return listing;
}

void wh_listing_free(struct wh_listing *listing)
{
    WH_EACH_IN (struct wh_listing_page, page, listing->pages) {
        g_ptr_array_unref(page->rows);
        wh_profile_free(page->profile);
    }
    g_array_unref(listing->pages);
    g_free(listing);
}
