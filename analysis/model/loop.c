#include "analysis/model/loop.h"

#include "analysis/model/each.h"
#include "analysis/model/words.h"

static const double BUSY_SHARE = 0.5;
static const uint64_t LONG_TURN_NS = 100000000;

struct wh_loop *wh_loop_new(struct wh_thread *thread)
{
    struct wh_loop loop = {thread, .samples = WH_ARRAY_OF(struct wh_loop_sample),
                           WH_ARRAY_OF(struct wh_long_callbacks),
                           g_ptr_array_new_with_free_func(g_free)};
    return g_memdup2(&loop, sizeof loop);
}

void wh_loop_free(void *pointer)
{
    struct wh_loop *loop = pointer;
    wh_histogram_clear(&loop->deafness);
    WH_UNREF(g_array, loop->samples, loop->long_callbacks);
    g_ptr_array_unref(loop->frames);
    g_free(loop);
}

double wh_loop_busy_share(const struct wh_loop *loop)
{
    return wh_share(loop->deaf_ns, loop->deaf_ns + loop->listening_ns);
}

/* What the time that it was deaf went on. */
struct division {
    uint64_t long_count, long_ns, long_own_ns;
    double gil_share, blocked_share;
};

static struct division divide(const struct wh_loop *loop)
{
    struct division division = {0};
    WH_EACH_IN (const struct wh_long_callbacks, callbacks, loop->long_callbacks) {
        division.long_count += callbacks->count;
        division.long_ns += callbacks->time_ns;
        division.long_own_ns += callbacks->own_ns;
    }
    uint64_t sampled_ns = 0, gil_ns = 0, blocked_ns = 0;
    WH_EACH_IN (const struct wh_loop_sample, sample, loop->samples) {
        sampled_ns += sample->tally.time_ns;
        gil_ns += sample->tally.state == WH_GIL_WAIT ? sample->tally.time_ns : 0;
        blocked_ns += wh_blocks_loop(&sample->tally) ? sample->tally.time_ns : 0;
    }
    division.blocked_share = wh_share(blocked_ns, sampled_ns);
    division.gil_share = wh_share(gil_ns, sampled_ns);
    return division;
}

static bool stands_out(const struct wh_loop *loop)
{
    return loop->deafness.longest_ns >= LONG_TURN_NS ||
           (wh_loop_busy_share(loop) >= BUSY_SHARE && loop->deaf_ns >= LONG_TURN_NS);
}

bool wh_loop_is_merely_busy(const struct wh_loop *loop)
{
    struct division division = divide(loop);
    uint64_t short_ns = wh_minus(loop->deaf_ns, division.long_ns);
    /* A long turn may be nothing but a wait for a core, or a stop. */
    bool has_worked = loop->thread->cpu_ns >= loop->deafness.longest_ns / 4 && loop->samples->len;
    return stands_out(loop) && has_worked && division.gil_share + division.blocked_share < 0.5 &&
           short_ns >= loop->deafness.longest_ns / 2 && division.long_own_ns < loop->deaf_ns / 4 &&
           (wh_loop_busy_share(loop) >= BUSY_SHARE || division.long_ns < LONG_TURN_NS);
}

/* "; 40% of that went on tick() at app.py:12", or "" */
static char *describe_busiest(const struct wh_loop *loop)
{
    g_autoptr(GHashTable) sums = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    const struct wh_function *busiest = NULL;
    uint64_t all_ns = 0, most_ns = 0;
    WH_EACH_IN (const struct wh_loop_sample, sample, loop->samples) {
        all_ns += sample->tally.time_ns;
        if (!sample->place.entry)
            continue;
        const struct wh_function *function = sample->place.entry->function;
        if (!g_hash_table_contains(sums, function))
            g_hash_table_insert(sums, (void *)function, g_new0(uint64_t, 1));
        uint64_t *sum_ns = g_hash_table_lookup(sums, function);
        *sum_ns += sample->tally.time_ns;
        if (*sum_ns > most_ns) {
            most_ns = *sum_ns;
            busiest = function;
        }
    }
    if (!busiest || most_ns < all_ns / 10)
        return g_strdup("");
    g_autofree char *place =
        wh_frame_place(&(struct wh_stack){.function = busiest, .line = busiest->first_line});
    return g_strdup_printf("; %s of that went on %s() at %s",
                           wh_percent(wh_share(most_ns, all_ns)).text, busiest->name, place);
}

char *wh_loop_describe(const struct wh_loop *loop)
{
    struct division division = divide(loop);
    GString *text = g_string_new(NULL);
    if (wh_loop_is_merely_busy(loop)) {
        g_autofree char *busiest = describe_busiest(loop);
        g_string_printf(text, "Busy with many short callbacks%s. ", busiest);
    } else if (stands_out(loop) && division.gil_share >= 0.5) {
        g_string_printf(text, "For %s of its busy time it waited for the GIL. ",
                        wh_percent(division.gil_share).text);
    } else if (stands_out(loop) && division.blocked_share >= 0.5 &&
               division.long_ns < loop->deaf_ns / 2) {
        g_string_printf(text, "For %s of its busy time its callbacks slept, did I/O or waited. ",
                        wh_percent(division.blocked_share).text);
    } else if (stands_out(loop) && division.long_count) {
        g_string_printf(text, "%s callback%s of 20 ms or more took %s. ",
                        wh_count(division.long_count).text, wh_plural(division.long_count, "s"),
                        wh_duration(division.long_ns).text);
    }
    if (loop->open_ns >= LONG_TURN_NS)
        g_string_append_printf(text, "At the end it had not listened for %s. ",
                               wh_duration(loop->open_ns).text);
    g_strchomp(text->str);
    return g_string_free(text, !text->len);
}
