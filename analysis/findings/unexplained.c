#include "analysis/findings/unexplained.h"

#include "analysis/explain/totals.h"
#include "analysis/findings/backstage.h"
#include "analysis/findings/roots.h"
#include "analysis/findings/rule.h"
#include "analysis/model/shared.h"

static const double LEAST_SHARE_OF_RUN = 0.05;
static const double LEAST_SHARE_OF_PLACE = 0.02;

/* A line of one process, where it waited for a resource by one op. */
struct source {
    const struct wh_resource *resource;
    enum wh_op op;
    const struct wh_stack *line;
};

struct site {
    struct wh_unexplained_place place; /* first, so that a place leads to its site */
    struct wh_times *threads;
    uint64_t heaviest_ns;
    GArray *sources; /* struct source */
};

struct listing {
    GHashTable *named; /* the lines at which findings have their parties and chains */
    GHashTable *sites; /* by line and words */
    GPtrArray *places;
    uint64_t time_ns;
    bool has_tasks;
};

static void free_site(void *element)
{
    struct site *site = element;
    g_free(site->place.words);
    g_free(site->place.why);
    wh_roots_clear(&site->place.roots);
    WH_UNREF(g_array, site->place.threads.list, site->place.wakers.list, site->sources);
    wh_times_free(site->threads);
    g_free(site);
}

static void note_named(struct listing *listing, const struct wh_parties *parties)
{
    WH_EACH_IN (const struct wh_party, party, parties->list)
        if (party->stack)
            g_hash_table_add(listing->named, (void *)wh_stack_user_frame(party->stack));
}

static void note_chain(struct listing *listing, const struct wh_part *chain)
{
    for (uint32_t i = 0; i < chain->length; i++)
        if (chain->links[i].stack)
            g_hash_table_add(listing->named, (void *)wh_stack_user_frame(chain->links[i].stack));
}

static char *words_for(const struct wh_tally *wait)
{
    const struct wh_resource *resource = wait->resource;
    if (!resource)
        return g_strdup(wait->state == WH_GIL_HELD ? "blocked with the GIL" : "blocked");
    g_autofree char *name = wh_name_resource(resource);
    const char *part = wh_awaits_inner_lock(resource, wait->stack) ? "for the inner lock of"
                       : wait->op == WH_OP_GET                     ? "for an item of"
                       : wait->op == WH_OP_JOIN                    ? "to join"
                       : resource->category == WH_CATEGORY_LOCK && wait->op == WH_OP_WAIT
                           ? "on the Condition of"
                           : "for";
    return g_strdup_printf("waiting %s %s", part, name);
}

/* The waits for one resource by one op come together. */
static void note_source(GArray *sources, struct source source)
{
    for (guint i = sources->len; i-- > 0;) {
        const struct source *known = &g_array_index(sources, struct source, i);
        if (known->resource != source.resource || known->op != source.op)
            break;
        if (wh_line_equal(known->line, source.line))
            return;
    }
    g_array_append_val(sources, source);
}

static void add(struct listing *listing, const struct wh_tally *wait, bool unfinished)
{
    const struct wh_stack *line = wh_stack_user_frame(wait->stack);
    /* The thread that feeds a multiprocessing queue's pipe is idle in its Condition. */
    bool is_idle = wait->resource && wait->op == WH_OP_WAIT &&
                   wh_library_frame(wait->stack, "/multiprocessing/queues.py", "_feed");
    if (!wait->time_ns || is_idle || wh_serves_multiprocessing(wait->stack) ||
        wh_is_backstage(wait->actor, wait->stack) || g_hash_table_contains(listing->named, line))
        return;
    g_autofree char *words = words_for(wait);
    g_autofree char *key =
        g_strdup_printf("%s:%u %s", line ? line->function->file : "", line ? line->line : 0, words);
    struct site *site = g_hash_table_lookup(listing->sites, key);
    if (!site) {
        site = g_new0(struct site, 1);
        site->place.words = g_steal_pointer(&words);
        site->place.threads.list = WH_ARRAY_OF(struct wh_party);
        site->place.wakers.list = WH_ARRAY_OF(struct wh_party);
        site->sources = WH_ARRAY_OF(struct source);
        site->threads = wh_times_new();
        g_hash_table_insert(listing->sites, g_steal_pointer(&key), site);
        g_ptr_array_add(listing->places, site);
    }
    if (wait->time_ns > site->heaviest_ns) {
        site->heaviest_ns = wait->time_ns;
        site->place.stack = wait->stack;
        site->place.resource = wait->resource;
    }
    if (wait->resource)
        note_source(site->sources, (struct source){wait->resource, wait->op, line});
    site->place.time_ns += wait->time_ns;
    site->place.unfinished |= unfinished;
    wh_times_add(site->threads, wait->actor, wait->time_ns);
    listing->has_tasks |= wh_is_task(wait->actor);
    listing->time_ns += wait->time_ns;
}

/* The time of a thread that is started or joined stands for that of the one that waits for it. */
static bool is_unexplained(const struct wh_resource *resource, enum wh_op op)
{
    return wh_take_op(resource) != WH_OP_JOIN && op != WH_OP_START && !wh_is_judged(resource, op);
}

static void add_waits(struct listing *listing, const struct wh_resource *resource, enum wh_op op)
{
    if (!resource->total[op].wait_ns || !is_unexplained(resource, op))
        return;
    WH_EACH (const struct wh_tally, wait, resource->waits)
        if (wait->op == op)
            add(listing, wait, false);
    const struct wh_process *process = resource->process;
    g_autoptr(GPtrArray) unfinished = wh_unfinished_waits(resource, op);
    WH_EACH (const struct wh_open, open, unfinished) {
        uint64_t recorded_ns = wh_minus(process->end_ns, MAX(open->start_ns, process->start_ns));
        add(listing,
            &(struct wh_tally){open->resource, open->actor, .stack = open->stack, .op = op,
                               .time_ns = MIN(open->duration_ns, recorded_ns)},
            true);
    }
}

/* The time in that state in which the thread neither ran nor lacked a core. */
static uint64_t blocked_ns(const struct wh_thread *thread, enum wh_state state)
{
    uint64_t held_ns = thread->time_ns[WH_GIL_HELD];
    uint64_t idle_with_gil_ns =
        wh_minus(held_ns, wh_minus(thread->cpu_ns, thread->time_ns[WH_NOGIL_CPU]));
    if (state == WH_BLOCKED)
        return wh_minus(thread->time_ns[WH_BLOCKED],
                        wh_minus(thread->core_wait_ns, idle_with_gil_ns));
    /* A little of this is only the error of those clocks. */
    uint64_t time_ns =
        wh_minus(idle_with_gil_ns, thread->core_wait_ns + thread->process->load.stopped_ns);
    return time_ns >= MAX(held_ns / 2, WH_SPIKE_NS) ? time_ns : 0;
}

/* The totals say how long, and the samples where. */
static void add_blocked(struct listing *listing, const struct wh_process *process,
                        enum wh_state state)
{
    g_autoptr(GPtrArray) samples =
        wh_select(process->samples, (struct wh_match){.states = WH_BIT(state)});
    g_autoptr(wh_times) sampled = wh_times_of(samples);
    WH_EACH (const struct wh_tally, sample, samples) {
        struct wh_tally part = *sample;
        part.time_ns = (uint64_t)((double)blocked_ns(sample->actor->thread, state) *
                                  wh_share(sample->time_ns, wh_times_get(sampled, sample->actor)));
        add(listing, &part, false);
    }
    WH_EACH (struct wh_thread, thread, process->threads) {
        if (!wh_times_get(sampled, &thread->actor))
            add(listing,
                &(struct wh_tally){
                    .actor = &thread->actor, .state = state, .time_ns = blocked_ns(thread, state)},
                false);
    }
}

static int longest_first(gconstpointer left, gconstpointer right)
{
    const struct wh_unexplained_place *a = *(void *const *)left, *b = *(void *const *)right;
    return WH_COMPARE(b->time_ns, a->time_ns);
}

static void find_wakers(struct site *site)
{
    g_autoptr(GPtrArray) hand_offs = g_ptr_array_new();
    g_autoptr(wh_times) wakers = wh_times_new();
    WH_EACH_IN (const struct source, source, site->sources) {
        WH_EACH (struct wh_tally, hand_off, source->resource->hand_offs) {
            if (hand_off->op == source->op && wh_same_line(hand_off->waiter_stack, source->line)) {
                wh_times_add(wakers, hand_off->actor, hand_off->time_ns);
                g_ptr_array_add(hand_offs, hand_off);
            }
        }
    }
    g_array_append_vals(site->place.wakers.list, wakers->parties->data, wakers->parties->len);
    wh_rank_parties(&site->place.wakers);
    wh_locate(&site->place.wakers, hand_offs);
}

static void explain(struct site *site)
{
    struct wh_unexplained_place *place = &site->place;
    g_autoptr(wh_explanation) explanation = wh_explanation_new();
    WH_EACH_IN (const struct source, source, site->sources)
        wh_explain_by_wakers(explanation, source->resource, source->op, source->line);
    place->roots = wh_roots_of(explanation->parts, 0);
    find_wakers(site);
    if (place->wakers.list->len) {
        g_autofree char *names = wh_name_parties(&place->wakers);
        g_autofree char *at = wh_at_place(&place->wakers);
        wh_append(&place->why, "Woken by %s%s%s. ", names,
                  place->wakers.list->len > 1 && *at ? ", most of all" : "", at);
    }
    g_autofree char *roots = wh_describe_roots(&place->roots);
    wh_append(&place->why, "Of this wait, %s.", roots);
}

/* Says what the kernel had them blocked on, for the longest. */
static void explain_blocked(struct wh_unexplained_place *place)
{
    if (!place->stack)
        return;
    const struct wh_stack *line = wh_stack_user_frame(place->stack);
    const struct wh_syscall_tally *most = NULL;
    WH_EACH_IN (const struct wh_syscall_tally, tally, line->function->process->syscall_tallies)
        if (tally->stack == place->stack && (!most || tally->time_ns > most->time_ns))
            most = tally;
    if (most && (most->syscall->subject || most->syscall->activity == WH_DOING_SLEEP))
        wh_append(&place->why, "Seen %s.", most->syscall->words);
}

static void rank_places(GPtrArray *places, uint64_t run_ns)
{
    g_ptr_array_sort(places, longest_first);
    int kept = 0;
    WH_EACH (struct site, site, places) {
        if (kept && wh_share(site->place.time_ns, run_ns) < LEAST_SHARE_OF_PLACE)
            break;
        const GArray *threads = site->threads->parties;
        g_array_append_vals(site->place.threads.list, threads->data, threads->len);
        wh_rank_parties(&site->place.threads);
        if (site->sources->len)
            explain(site);
        else
            explain_blocked(&site->place);
        kept++;
    }
    g_ptr_array_set_size(places, kept);
}

struct wh_unexplained *wh_unexplained_of(const struct wh_recording *recording,
                                         const GPtrArray *findings)
{
    g_autoptr(GHashTable) named = g_hash_table_new(wh_line_hash, wh_line_equal);
    g_autoptr(GHashTable) sites = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct listing listing = {named, sites, .places = g_ptr_array_new_with_free_func(free_site)};
    uint64_t cost_ns = 0, thread_ns = 0;
    WH_EACH (const struct wh_finding, finding, findings) {
        cost_ns += finding->cost_ns;
        note_named(&listing, &finding->culprits);
        note_named(&listing, &finding->victims);
        for (uint32_t i = 0; i < finding->roots.count; i++)
            note_chain(&listing, finding->roots.list[i].chain);
    }
    WH_EACH (const struct wh_process, process, recording->processes) {
        for (int state = 0; state < WH_STATES; state++)
            thread_ns += process->time_ns[state];
        WH_EACH (const struct wh_thread, thread, process->threads)
            thread_ns =
                wh_minus(thread_ns, thread->in_harness * (thread->end_ns - thread->start_ns));
        WH_EACH (const struct wh_role, role, process->roles)
            thread_ns += role->life_ns;
        WH_EACH (const struct wh_resource, resource, process->resources)
            for (int op = 0; op < WH_OPS; op++)
                add_waits(&listing, resource, op);
        add_blocked(&listing, process, WH_BLOCKED);
        add_blocked(&listing, process, WH_GIL_HELD);
    }
    rank_places(listing.places, recording->duration_ns);

    struct wh_unexplained *unexplained = g_new(struct wh_unexplained, 1);
    *unexplained = (struct wh_unexplained){
        .time_ns = listing.time_ns,
        .share = MIN(wh_share(listing.time_ns, thread_ns), 1),
        .matters = listing.time_ns >= MAX(WH_LEAST_NS, cost_ns) &&
                   wh_share(listing.time_ns, recording->duration_ns) >= LEAST_SHARE_OF_RUN,
        .places = listing.places,
    };
    unexplained->summary = g_strdup_printf(
        "For %s, %s of their time, threads%s were blocked (in I/O, a sleep or native code) or "
        "waited for a signal or an item. Whether they were idle or held up is unknown.",
        wh_duration(unexplained->time_ns).text, wh_percent(unexplained->share).text,
        listing.has_tasks ? " and tasks" : "");
    return unexplained;
}

void wh_unexplained_free(struct wh_unexplained *unexplained)
{
    g_free(unexplained->summary);
    g_ptr_array_unref(unexplained->places);
    g_free(unexplained);
}

const char *wh_say_no_findings(const struct wh_recording *recording)
{
    if (recording->partial)
        return "Unknown: the recording is incomplete. There are none in what it has, which does "
               "not show that there were none.";
    if (recording->estimated)
        return "None in what sampling can check: locks whose holders can be seen, the GIL, full "
               "queues and executors, asyncio's loops, hangs that can be shown, and slow peers.";
    return "None in what was checked: locks and their cycles, the GIL, the collector, queues, "
           "pools, event loops, hangs that can be shown, and slow peers.";
}
