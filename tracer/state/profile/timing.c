/* A thread's open timers: their beginnings, their ends, and the waits between. */
#include "tracer/base/clock.h"
#include "tracer/state/notice.h"
#include "tracer/state/profile/timers.h"

/* The CPU clock is dear. Less time than this without the GIL is taken to be computing. */
static const uint64_t WORTH_A_CPU_READING_NS = 50 * WH_MICROSECOND;

static uint32_t forks;

static struct wh_reading read_times(const struct wh_live_thread *self)
{
    struct wh_reading reading = {.ns = wh_max(wh_now(), self->state_since_ns)};
    for (enum wh_state state = 0; state <= WH_OUTSIDE; state++)
        reading.time_ns[state] = wh_stopwatch_read(self->times[state], reading.ns);
    return reading;
}

/* Only the time in `nogil_cpu` is read: `blocked` is what a duration leaves over. */
static struct wh_reading take_reading(struct wh_live_profile *profile, bool is_start)
{
    struct wh_reading reading = read_times(profile->thread);
    struct wh_cpu_mark *mark = &profile->cpu_mark;
    if (wh_since(mark->outside_ns, reading.time_ns[WH_OUTSIDE]) >= WORTH_A_CPU_READING_NS ||
        wh_since(mark->gil_held_ns, reading.time_ns[WH_GIL_HELD]) >= WH_MILLISECOND) {
        *mark = wh_thread_next_mark(profile->thread, *mark, wh_clock_read(CLOCK_THREAD_CPUTIME_ID),
                                    reading.ns);
        if (is_start)
            reading = read_times(profile->thread);
    }
    reading.time_ns[WH_NOGIL_CPU] =
        mark->nogil_cpu_ns + wh_since(mark->outside_ns, reading.time_ns[WH_OUTSIDE]);
    return reading;
}

static void add(struct wh_durations *sums, const struct wh_reading *taken, uint64_t recursive)
{
    sums->shortest_ns = sums->count++ ? wh_min(sums->shortest_ns, taken->ns) : taken->ns;
    sums->longest_ns = wh_max(sums->longest_ns, taken->ns);
    sums->recursive += recursive;
    sums->total_ns += taken->ns;
    sums->squares += (unsigned __int128)taken->ns * taken->ns;
    sums->counts[wh_fine_bucket_of(taken->ns)]++;
    for (enum wh_state state = 0; state < WH_COUNT_OF(state); state++)
        sums->time_ns[state] += taken->time_ns[state];
}

static void finish(struct wh_live_profile *profile, struct wh_live_timer *timer,
                   const struct wh_reading *start, uint64_t recursive)
{
    struct wh_reading end = take_reading(profile, false);
    struct wh_reading taken = {.ns = wh_since(start->ns, end.ns)};
    uint64_t left = taken.ns;
    uint64_t waited = 0;
    for (enum wh_state state = 0; state < WH_BLOCKED; state++) {
        taken.time_ns[state] = wh_min(wh_since(start->time_ns[state], end.time_ns[state]), left);
        left -= taken.time_ns[state];
        waited += state != WH_GIL_HELD && state != WH_NOGIL_CPU ? taken.time_ns[state] : 0;
    }
    taken.time_ns[WH_BLOCKED] = left;

    WH_ADD(timer->definition.open, -1);
    if (!wh_recording())
        return; /* the clock is too coarse */
    WH_GUARD(timer);
    add(&timer->durations, &taken, recursive);
    struct wh_watcher *watcher;
    cds_hlist_for_each_entry_2 (watcher, &timer->watchers, link)
        add(&watcher->durations, &taken, recursive);
    if (taken.ns >= WH_SHORTEST_EXAMPLE_NS)
        wh_batch_add_example(&(struct wh_event){
            .type = WH_EVENT_timed,
            .timed = {timer->definition.timer, profile->thread->id, start->ns, taken.ns, waited},
        });
}

static struct wh_open_timer *find_open(struct wh_live_profile *profile,
                                       const struct wh_live_timer *timer)
{
    for (uint32_t i = 0; i < profile->open_slots; i++)
        if (profile->open[i].timer == timer->definition.timer && WH_LOAD(profile->open[i].depth))
            return &profile->open[i];
    return NULL;
}

static struct wh_open_timer *take_slot(struct wh_live_profile *profile,
                                       const struct wh_live_timer *timer)
{
    for (uint32_t i = 0; i < WH_MOST_OPEN_TIMERS; i++) {
        struct wh_open_timer *open = &profile->open[i];
        if (WH_LOAD(open->depth))
            continue;
        open->timer = timer->definition.timer;
        open->span = timer->definition.span;
        open->recursive = 0;
        WH_STORE(profile->open_slots, wh_max(profile->open_slots, i + 1));
        return open;
    }
    wh_notice(WH_LIMIT_TIMERS);
    return NULL;
}

void wh_timer_enter(struct wh_live_profile *profile, struct wh_live_timer *timer)
{
    struct wh_open_timer *open = find_open(profile, timer);
    if (open) {
        open->recursive++;
        WH_STORE(open->depth, open->depth + 1);
    } else if ((timer->always || WH_LOAD(timer->watchers.next)) &&
               (open = take_slot(profile, timer))) {
        profile->open_functions++;
        WH_ADD(timer->definition.open, 1);
        WH_STORE(open->depth, 1);
        open->start = take_reading(profile, true);
    }
}

void wh_timer_leave(struct wh_live_profile *profile, struct wh_live_timer *timer)
{
    struct wh_open_timer *open = find_open(profile, timer);
    if (!open)
        return;
    WH_STORE(open->depth, open->depth - 1);
    if (!open->depth) {
        profile->open_functions--;
        finish(profile, timer, &open->start, open->recursive);
    }
}

void wh_timers_abandon(struct wh_live_profile *profile)
{
    for (uint32_t i = 0; i < profile->open_slots; i++)
        if (!profile->open[i].span)
            WH_STORE(profile->open[i].depth, 0);
    profile->open_functions = 0;
}

bool wh_span_begin(struct wh_live_profile *profile, const char *name, struct wh_span *span)
{
    struct wh_live_timer *timer = wh_timer_get(name, true, NULL);
    struct wh_open_timer *open =
        timer ? find_open(profile, timer) ?: take_slot(profile, timer) : NULL;
    if (!open)
        return false;
    WH_ADD(open->depth, 1);
    WH_ADD(timer->definition.open, 1);
    *span = (struct wh_span){
        profile->thread, profile->thread->id, forks, timer, open, take_reading(profile, true)};
    return true;
}

void wh_span_end(struct wh_live_profile *profile, const struct wh_span *span)
{
    if (span->forks != forks)
        return; /* the parent reports it */
    if (WH_LOAD(span->thread->phase) == WH_PHASE_LIVE && span->thread->id == span->thread_id)
        WH_ADD(span->open->depth, -1);
    if (profile->thread->id == span->thread_id) {
        finish(profile, span->timer, &span->start, 0);
    } else {
        WH_ADD(span->timer->definition.open, -1);
        wh_notice(WH_LIMIT_TIMERS);
    }
}

void wh_timers_after_fork(void)
{
    forks++;
    WH_SLAB_EACH (struct wh_live_timer, timer, wh_timers)
        timer->definition.open = 0;
}

void wh_timers_tally_open(const struct wh_wait *wait, struct wh_tally_key key, uint64_t time_ns)
{
    if (!wh_slab_has(&wh_threads, wait))
        return; /* it stands for a crowd */
    const struct wh_live_thread *waiter =
        wh_slab_record(&wh_threads, wh_slab_number(&wh_threads, wait));
    const struct wh_live_profile *profile = WH_LOAD(waiter->profile);
    if (key.type == WH_EVENT_blame)
        key.type = WH_EVENT_timer_blame;
    else
        key = (struct wh_tally_key){
            .type = WH_EVENT_timer_wait, .resource = key.resource, .op = key.op};
    for (uint32_t i = 0; profile && i < WH_LOAD(profile->open_slots); i++) {
        const struct wh_open_timer *open = &profile->open[i];
        /* Coroutines can have one span open several times over, and the wait delays each. */
        uint64_t times = wh_min(WH_LOAD(open->depth), open->span ? UINT32_MAX : 1);
        key.other = open->timer;
        if (times)
            wh_tally(&key, times, times * time_ns);
    }
}
