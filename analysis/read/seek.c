#include "analysis/read/seek.h"

#include "analysis/model/each.h"
#include "analysis/model/ledger/ledger.h"
#include "analysis/read/metadata.h"
#include "analysis/read/trace.h"

#define MS INT64_C(1000000)

/* Each is a first guess, which grows until it is enough. */
static const int64_t LEAD_NS = 2000 * MS; /* from a full keyframe to the window */
static const int64_t TAIL_NS = 300 * MS;  /* from the window to each process's next keyframe */
static const int64_t START_NS = 200 * MS; /* from the first packet to the first baseline */
enum {
    GROWTH = 4
};

/* Where a trace lies in time. */
struct placing {
    const struct wh_trace *trace;
    int64_t offset_ns;       /* from its clock to 1970 */
    struct wh_period events; /* on its clock */
};

static struct placing place(const struct wh_trace *trace)
{
    const struct wh_chunk *first = trace->chunks->pdata[0];
    g_autofree char *own = g_build_filename(first->path, "metadata", NULL);
    struct placing placing = {
        trace, wh_metadata_clock_offset(first->stand_in ?: own), {UINT64_MAX, 0}};
    WH_EACH (struct wh_chunk, chunk, trace->chunks) {
        WH_EACH (struct wh_stream_file, file, chunk->files) {
            placing.events.from_ns = MIN(placing.events.from_ns, file->events.from_ns);
            placing.events.to_ns = MAX(placing.events.to_ns, file->events.to_ns);
        }
    }
    return placing;
}

static int64_t plus(int64_t a, int64_t b)
{
    return (int64_t)CLAMP((__int128)a + b, INT64_MIN, INT64_MAX);
}

static int64_t grown(int64_t step_ns)
{
    return MIN(step_ns, INT64_MAX / GROWTH) * GROWTH;
}

static uint64_t on_clock(const struct placing *placing, int64_t since_1970_ns)
{
    return (uint64_t)MAX(plus(since_1970_ns, -placing->offset_ns), 0);
}

static struct wh_period period_of(const struct placing *placing, const struct wh_bounds *bounds)
{
    return (struct wh_period){on_clock(placing, bounds->from_ns), on_clock(placing, bounds->to_ns)};
}

static bool is_near(const struct placing *placing, struct wh_period window)
{
    return placing->events.from_ns <= window.to_ns &&
           placing->events.to_ns + LEAD_NS >= window.from_ns;
}

/* Starts earlier and earlier, until each process has a full keyframe before the window. */
static bool read_through(struct wh_pass *pass, const struct placing *placing, GError **error)
{
    /* Only what follows scraps tells that they are scraps. */
    pass->period.to_ns = MAX(pass->window.to_ns, wh_trace_whole_from(placing->trace)) + TAIL_NS;
    for (int64_t lead_ns = LEAD_NS;; lead_ns = grown(lead_ns)) {
        pass->period.from_ns = wh_minus(pass->window.from_ns, (uint64_t)lead_ns);
        bool skips = pass->period.from_ns > placing->events.from_ns;
        wh_builder_rewind(pass->builder, skips);
        pass->discarded_events = 0;
        if (!wh_trace_feed(pass, placing->trace, error))
            return false;
        if (!skips || wh_builder_has_lead(pass->builder))
            return true;
    }
}

/* Reads on until it is known of each process whether it outlives the window. */
static bool read_on(struct wh_pass *pass, const struct placing *placing, GError **error)
{
    pass->window = (struct wh_period){UINT64_MAX, 0};
    for (int64_t step_ns = grown(TAIL_NS);
         pass->period.to_ns < placing->events.to_ns && !wh_builder_is_past_window(pass->builder);
         step_ns = grown(step_ns)) {
        pass->period = (struct wh_period){pass->period.to_ns + 1, pass->period.to_ns + step_ns};
        if (!wh_trace_feed(pass, placing->trace, error))
            return false;
    }
    return true;
}

static bool read_bounded(struct wh_pass *pass, const GArray *placings,
                         const struct wh_bounds *bounds, GError **error)
{
    wh_builder_bound(pass->builder, bounds);
    pass->packets = pass->packets_read = 0;
    WH_EACH_IN (const struct placing, placing, placings)
        pass->packets += wh_trace_count_packets(placing->trace, period_of(placing, bounds));
    WH_EACH_IN (const struct placing, placing, placings) {
        pass->window = period_of(placing, bounds);
        if (!is_near(placing, pass->window))
            continue;
        wh_trace_open(pass, placing->trace);
        if (!read_through(pass, placing, error) || !read_on(pass, placing, error))
            return false;
        wh_trace_close(pass, placing->trace);
    }
    return true;
}

/* The recording starts at its first baseline. Leaves INT64_MAX if there is none. */
static bool find_zero(struct wh_pass pass, const GArray *placings, struct wh_bounds *bounds,
                      GError **error)
{
    int64_t first_ns = INT64_MAX;
    WH_EACH_IN (const struct placing, placing, placings)
        first_ns = MIN(first_ns, (int64_t)placing->events.from_ns + placing->offset_ns);
    for (int64_t step_ns = START_NS;; step_ns = grown(step_ns)) {
        g_autoptr(wh_builder) builder = pass.builder = wh_builder_new(NULL);
        struct wh_bounds start = {.from_ns = INT64_MIN, .to_ns = plus(first_ns, step_ns)};
        if (!read_bounded(&pass, placings, &start, error))
            return false;
        bounds->zero_ns = INT64_MAX;
        WH_EACH (const struct wh_ledger, ledger, wh_builder_ledgers(builder)->all)
            bounds->zero_ns = MIN(bounds->zero_ns, wh_ledger_start(ledger));
        if (bounds->zero_ns <= start.to_ns || start.to_ns >= bounds->end_ns ||
            step_ns == grown(step_ns))
            return true;
    }
}

/* Each trace has bounds of its own, since the wall clock may have been set between their starts. */
static bool read_on_trace_clock(struct wh_pass *pass, const GArray *placings,
                                const struct wh_window *window, int64_t end_ns, GError **error)
{
    WH_EACH_IN (const struct placing, placing, placings) {
        int64_t from_ns = plus((int64_t)window->from_ns, placing->offset_ns);
        int64_t to_ns = plus((int64_t)MIN(window->to_ns, INT64_MAX), placing->offset_ns);
        struct wh_bounds bounds = {from_ns, window->from_ns ? from_ns : INT64_MIN, to_ns, end_ns};
        g_autoptr(GArray) alone = g_array_append_vals(WH_ARRAY_OF(struct placing), placing, 1);
        if (!read_bounded(pass, alone, &bounds, error))
            return false;
    }
    return true;
}

bool wh_read_window(struct wh_pass *pass, const GPtrArray *traces, const struct wh_window *window,
                    GError **error)
{
    struct wh_bounds bounds = {.from_ns = INT64_MIN, .to_ns = INT64_MAX, .end_ns = INT64_MIN};
    g_autoptr(GArray) placings = WH_ARRAY_OF(struct placing);
    WH_EACH (const struct wh_trace, trace, traces) {
        struct placing placing = place(trace);
        bounds.end_ns = MAX(bounds.end_ns, (int64_t)placing.events.to_ns + placing.offset_ns);
        g_array_append_val(placings, placing);
    }
    if (window->is_on_trace_clock || window->is_block)
        return read_on_trace_clock(pass, placings, window, bounds.end_ns, error);
    if (!find_zero(*pass, placings, &bounds, error))
        return false;
    /* The first keyframe begins just before the recording does. */
    if (window->from_ns && bounds.zero_ns != INT64_MAX)
        bounds.from_ns = plus(bounds.zero_ns, (int64_t)MIN(window->from_ns, INT64_MAX));
    bounds.to_ns = plus(bounds.zero_ns, (int64_t)MIN(window->to_ns, INT64_MAX));
    return read_bounded(pass, placings, &bounds, error);
}
