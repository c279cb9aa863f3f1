/* Sorts events by process, drops repeats and counts what is missing. */
#include "analysis/model/ledger/builder.h"

#include "analysis/model/ledger/ledger.h"

/* Far longer than the time between keyframes. */
static const uint64_t PAUSE_NS = 2000000000;

struct period {
    int64_t began_ns, ended_ns;
};

struct wh_builder {
    struct wh_ledgers ledgers;
    struct wh_builder *follower; /* or NULL; it may have one of its own */
    GHashTable *current;         /* by key: each process's latest ledger */
    struct wh_ledger *latest;
    uint32_t trace;
    uint64_t whole_from_ns;
    uint64_t gap_events;      /* that sequence numbers show to be missing from this trace */
    bool skips, needs_rewind; /* since the last rewind */

    GArray *covered;              /* struct period */
    const struct wh_ledger *late; /* whose first keyframe came after it had run */
};

#define PASS_ON(function, ...) \
    ((void)(builder->follower && (function(builder->follower, __VA_ARGS__), 1)))

struct wh_builder *wh_builder_new(const struct wh_analysis_options *options)
{
    struct wh_builder *builder = g_new0(struct wh_builder, 1);
    if (options)
        builder->ledgers.options = *options;
    builder->ledgers.bounds = (struct wh_bounds){INT64_MAX, INT64_MIN, INT64_MAX, INT64_MAX};
    builder->ledgers.all = g_ptr_array_new_with_free_func(wh_ledger_free);
    builder->ledgers.notices = WH_ARRAY_OF(struct wh_given_notice);
    builder->ledgers.symbols = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    builder->ledgers.strings = g_string_chunk_new(4096);
    builder->current = g_hash_table_new(g_int64_hash, g_int64_equal);
    builder->covered = WH_ARRAY_OF(struct period);
    return builder;
}

void wh_builder_free(struct wh_builder *builder)
{
    g_clear_pointer(&builder->follower, wh_builder_free);
    g_hash_table_unref(builder->current);
    g_ptr_array_unref(builder->ledgers.all);
    WH_UNREF(g_array, builder->ledgers.notices, builder->covered);
    g_hash_table_unref(builder->ledgers.symbols);
    g_string_chunk_free(builder->ledgers.strings);
    g_free(builder);
}

struct wh_builder *wh_builder_add_follower(struct wh_builder *builder, struct wh_window block)
{
    struct wh_builder *follower = wh_builder_new(&builder->ledgers.options);
    follower->ledgers.options.window = block;
    follower->follower = builder->follower;
    return builder->follower = follower;
}

void wh_builder_bound(struct wh_builder *builder, const struct wh_bounds *bounds)
{
    builder->ledgers.bounds = *bounds;
    if (!builder->follower)
        return;
    const struct wh_window *own = &builder->ledgers.options.window;
    const struct wh_window *its = &builder->follower->ledgers.options.window;
    int64_t offset_ns = bounds->to_ns - (int64_t)own->to_ns;
    int64_t from_ns = offset_ns + (int64_t)its->from_ns;
    wh_builder_bound(
        builder->follower,
        &(struct wh_bounds){from_ns, from_ns, offset_ns + (int64_t)its->to_ns, bounds->end_ns});
}

void wh_builder_begin_trace(struct wh_builder *builder, uint64_t whole_from_ns)
{
    PASS_ON(wh_builder_begin_trace, whole_from_ns);
    builder->trace++;
    builder->whole_from_ns = whole_from_ns;
    builder->gap_events = 0;
}

static void forget(struct wh_builder *builder, struct wh_ledger *ledger)
{
    if (g_hash_table_lookup(builder->current, &ledger->key) == ledger)
        g_hash_table_remove(builder->current, &ledger->key);
    g_ptr_array_remove(builder->ledgers.all, ledger);
    builder->latest = NULL;
    builder->late = NULL;
}

void wh_builder_rewind(struct wh_builder *builder, bool skips)
{
    PASS_ON(wh_builder_rewind, skips);
    for (guint i = builder->ledgers.all->len; i > 0; i--) {
        struct wh_ledger *ledger = builder->ledgers.all->pdata[i - 1];
        if (ledger->trace == builder->trace && ledger->passage.joined_midway &&
            !ledger->passage.anchored)
            forget(builder, ledger);
    }
    builder->skips = skips;
    builder->needs_rewind = false;
}

bool wh_builder_has_lead(const struct wh_builder *builder)
{
    WH_EACH (const struct wh_ledger, ledger, builder->ledgers.all) {
        if (ledger->trace == builder->trace && ledger->passage.began_in_time)
            return !builder->needs_rewind;
    }
    return false;
}

bool wh_builder_is_past_window(const struct wh_builder *builder)
{
    WH_EACH_VALUE (const struct wh_ledger, ledger, builder->current) {
        if (ledger->trace == builder->trace && ledger->passage.place != WH_AFTER_WINDOW &&
            ledger->ending == WH_ENDING_UNSEEN)
            return false;
    }
    return true;
}

void wh_builder_end_trace(struct wh_builder *builder, uint64_t discarded)
{
    PASS_ON(wh_builder_end_trace, discarded);
    /* Most of what LTTng dropped has shown up as gaps already. */
    builder->ledgers.lost_events += wh_minus(discarded, builder->gap_events);
}

void wh_builder_cover(struct wh_builder *builder, int64_t began_ns, int64_t ended_ns)
{
    PASS_ON(wh_builder_cover, began_ns, ended_ns);
    g_array_append_vals(builder->covered, &(struct period){began_ns, ended_ns}, 1);
}

void wh_builder_symbol(struct wh_builder *builder, const char *key, const char *name,
                       bool is_method)
{
    PASS_ON(wh_builder_symbol, key, name, is_method);
    struct wh_kept_symbol symbol = {wh_keep_text(&builder->ledgers, name), is_method};
    g_hash_table_insert(builder->ledgers.symbols, g_strdup(key), g_memdup2(&symbol, sizeof symbol));
}

void wh_builder_notice(struct wh_builder *builder, struct wh_notice notice, bool partial)
{
    PASS_ON(wh_builder_notice, notice, partial);
    notice.kind = wh_keep_text(&builder->ledgers, notice.kind);
    notice.message = wh_keep_text(&builder->ledgers, notice.message);
    g_array_append_vals(builder->ledgers.notices, &(struct wh_given_notice){notice, partial}, 1);
}

void wh_builder_damage(struct wh_builder *builder, const char *kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    wh_builder_notice(builder, (struct wh_notice){kind, NULL, 1, message}, true);
}

static struct wh_ledger *open_ledger(struct wh_builder *builder, const struct wh_envelope *envelope,
                                     const struct wh_event *event, uint64_t key)
{
    struct wh_ledger *ledger = wh_ledger_new(&builder->ledgers);
    ledger->key = key;
    ledger->pid = envelope->origin.pid;
    ledger->id = envelope->origin.process;
    ledger->clock_offset_ns = envelope->clock_offset_ns;
    ledger->next_seq = envelope->origin.seq;
    if (builder->ledgers.bounds.from_ns == INT64_MIN)
        ledger->passage.place = WH_IN_WINDOW;
    ledger->passage.joined_midway =
        builder->skips && !(event->type == WH_EVENT_keyframe && event->keyframe.fresh);
    g_hash_table_replace(builder->current, &ledger->key, ledger);
    g_ptr_array_add(builder->ledgers.all, ledger);
    return ledger;
}

/* While no session records, the tracer times nothing, so its totals cannot bridge a pause. */
static bool follows_pause(const struct wh_builder *builder, const struct wh_ledger *ledger,
                          const struct wh_envelope *envelope, const struct wh_event *event)
{
    if (envelope->origin.seq < ledger->next_seq)
        return false;
    if (event->type == WH_EVENT_keyframe && event->keyframe.fresh)
        return true;
    return ledger->trace != builder->trace &&
           envelope->emitted_ns > ledger->last_emitted_ns + PAUSE_NS;
}

static struct wh_ledger *ledger_for(struct wh_builder *builder, const struct wh_envelope *envelope,
                                    const struct wh_event *event)
{
    uint64_t key = (uint64_t)envelope->origin.pid << 32 | envelope->origin.process;
    struct wh_ledger *ledger = builder->latest;
    if (!ledger || ledger->key != key)
        ledger = g_hash_table_lookup(builder->current, &key);

    /* Each CPU's ring wraps by itself, so scraps of older times survive. They are no loss. */
    bool after_scraps = ledger && envelope->origin.seq > ledger->next_seq &&
                        ledger->trace == builder->trace &&
                        ledger->last_emitted_ns < builder->whole_from_ns;
    bool after_pause = ledger && follows_pause(builder, ledger, envelope, event);
    if (after_pause)
        ledger->paused = ledger->trace == builder->trace;
    else if (after_scraps)
        forget(builder, ledger);
    if (!ledger || after_scraps || after_pause)
        ledger = open_ledger(builder, envelope, event, key);
    return builder->latest = ledger;
}

/* Returns false for an event that has been seen before. */
static bool follow_sequence(struct wh_builder *builder, struct wh_ledger *ledger, uint64_t seq)
{
    uint64_t jumped_from = ledger->jumped_from;
    ledger->jumped_from = 0;
    if (jumped_from && seq < ledger->next_seq && seq > jumped_from &&
        ledger->trace == builder->trace) {
        /* The jump was one damaged number, and no loss. */
        uint64_t jump = ledger->next_seq - 1 - jumped_from;
        ledger->lost_events -= jump;
        builder->gap_events -= jump;
        ledger->gaps--;
        ledger->inconsistent++;
        ledger->next_seq = jumped_from + 1;
    }
    if (seq < ledger->next_seq)
        return false;
    if (seq > ledger->next_seq) {
        ledger->lost_events += seq - ledger->next_seq;
        builder->gap_events += seq - ledger->next_seq;
        ledger->gaps++;
        ledger->jumped_from = ledger->next_seq;
        ledger->whole = false;
    }
    ledger->next_seq = seq + 1;
    return true;
}

static bool is_covered(const struct wh_builder *builder, int64_t from_ns, int64_t to_ns)
{
    WH_EACH_IN (struct period, period, builder->covered) {
        if (period->began_ns <= from_ns && to_ns <= period->ended_ns)
            return true;
    }
    return false;
}

static void count_late_start(struct wh_builder *builder, const struct wh_ledger *ledger,
                             const struct wh_envelope *envelope, const struct wh_event *event)
{
    if (event->type == WH_EVENT_keyframe)
        builder->late = event->keyframe.late && !event->keyframe.number ? ledger : NULL;
    if (event->type != WH_EVENT_process || builder->late != ledger)
        return;
    uint64_t launched_ns = event->process.start_ns + (uint64_t)ledger->clock_offset_ns;
    uint64_t seen_ns = envelope->emitted_ns + (uint64_t)envelope->clock_offset_ns;
    if (!is_covered(builder, (int64_t)launched_ns, (int64_t)seen_ns))
        return;
    builder->ledgers.late_starts++;
    builder->ledgers.most_late_ns =
        MAX(builder->ledgers.most_late_ns, wh_minus(seen_ns, launched_ns));
}

bool wh_builder_feed(struct wh_builder *builder, const struct wh_envelope *envelope,
                     const struct wh_event *event)
{
    PASS_ON(wh_builder_feed, envelope, event);
    struct wh_ledger *ledger = ledger_for(builder, envelope, event);
    const struct wh_passage *passage = &ledger->passage;
    bool is_past = passage->place == WH_AFTER_WINDOW;
    if (is_past ? envelope->origin.seq < ledger->next_seq
                : !follow_sequence(builder, ledger, envelope->origin.seq))
        return !builder->needs_rewind;
    ledger->trace = builder->trace;
    ledger->whole_from_ns = builder->whole_from_ns;
    ledger->last_emitted_ns = envelope->emitted_ns;
    if (is_past)
        ledger->next_seq = envelope->origin.seq + 1;
    else
        wh_keyframe_take(ledger, envelope, event);
    builder->needs_rewind |= wh_lacks_lead(passage);
    if (passage->place == WH_IN_WINDOW && !builder->needs_rewind) {
        builder->ledgers.events++;
        count_late_start(builder, ledger, envelope, event);
    }
    return !builder->needs_rewind;
}

const struct wh_ledgers *wh_builder_ledgers(const struct wh_builder *builder)
{
    return &builder->ledgers;
}
