/*
 * A simulation by events. Threads that compute share the cores equally, so they all advance by one
 * clock, the progress. Gates, channels and the GIL serve their waiters in order.
 */
#include "analysis/replay/play.h"

#include "analysis/replay/alarms.h"

struct player {
    GList link; /* in the queue in which it waits */
    GQueue *queue;
    const struct wh_thread *thread;
    struct wh_steps left;
    uint32_t channel, job;
    uint32_t turn, holds;
    bool is_done, is_stopped;

    /* The step under way. Work goes through the efforts in turn, and ends with the GIL. */
    const struct wh_step *step;
    double effort_ns[WH_EFFORTS]; /* of each turn */
    uint32_t phase, phases;
    bool is_computing;
    double needs_ns, until_progress_ns; /* what it still has to compute with the GIL */
    double cpu_left;                    /* the share of its CPU time that the change leaves */

    double since_ns, asked_ns, lag_ns;
    struct wh_leg leg;
    uint32_t trail;
};

struct live_gate {
    uint32_t free, overdrawn;
    /* Of a lock. A guessed hold can lie round a known one. */
    const struct player *owner;
    uint32_t reentries;
    bool is_gone;
    GQueue waiters;
};

struct live_channel {
    GArray *put_ns;
    uint32_t got, hired, size;
    uint32_t done_ranks; /* all below are done */
    bool *is_done;
    GQueue getters, putters;
};

struct live_point {
    GQueue waiters;
    bool is_reached;
};

struct stage {
    const struct wh_script *script;
    const struct wh_change_set *change;
    const struct wh_conditions *conditions;
    struct player *players;
    uint32_t player_count, most_players;
    struct live_gate *gates;
    struct live_channel *channels;
    struct live_point *points;
    double (*left)[WH_EFFORTS]; /* by scene: the share of the time that the change leaves */

    double now_ns, progress_ns;
    GArray *timers, *finishes; /* alarms by those two clocks */
    uint32_t computing;
    double crowd_ns, cpu_ns;

    bool has_gil;
    struct player *gil_holder;
    GQueue gil_waiters;
    double interval_ns;
    double switch_ns; /* when the holder is made to drop it */

    GArray *legs; /* NULL unless the path is wanted */
};

static void set_alarm(struct stage *stage, GArray *alarms, struct player *player, double at_ns)
{
    wh_alarm_set(alarms,
                 (struct wh_alarm){at_ns, (uint32_t)(player - stage->players), ++player->turn});
}

static void add_leg(struct stage *stage, struct player *player, struct wh_leg leg)
{
    if (!stage->legs)
        return;
    leg.thread = player->thread;
    leg.to_ns = MAX(leg.to_ns, stage->now_ns);
    player->trail = stage->legs->len;
    g_array_append_val(stage->legs, leg);
}

static void compute(struct stage *stage, struct player *player, double time_ns)
{
    player->is_computing = true;
    player->until_progress_ns = stage->progress_ns + time_ns;
    player->lag_ns = stage->now_ns - stage->progress_ns;
    stage->computing++;
    set_alarm(stage, stage->finishes, player, player->until_progress_ns);
}

static void stop_computing(struct stage *stage, struct player *player)
{
    player->is_computing = false;
    player->leg.core_wait_ns += (float)(stage->now_ns - stage->progress_ns - player->lag_ns);
    player->turn++;
    stage->computing--;
}

static void drop_gil(struct stage *stage, const struct player *player)
{
    if (stage->gil_holder != player)
        return;
    GList *link = g_queue_pop_head_link(&stage->gil_waiters);
    struct player *next = stage->gil_holder = link ? link->data : NULL;
    stage->switch_ns = stage->gil_waiters.length ? stage->now_ns + stage->interval_ns : INFINITY;
    if (!next)
        return;
    next->leg.gil_wait_ns += (float)(stage->now_ns - next->asked_ns);
    compute(stage, next, next->needs_ns + stage->script->gil_waking_ns);
}

static void run_python(struct stage *stage, struct player *player, double time_ns)
{
    if (stage->has_gil && !stage->gil_holder)
        stage->gil_holder = player;
    if (!stage->has_gil || stage->gil_holder == player) {
        compute(stage, player, time_ns);
        return;
    }
    player->needs_ns = time_ns;
    player->asked_ns = stage->now_ns;
    if (!stage->gil_waiters.length)
        stage->switch_ns = stage->now_ns + stage->interval_ns;
    g_queue_push_tail_link(&stage->gil_waiters, &player->link);
}

static void switch_gil(struct stage *stage)
{
    struct player *holder = stage->gil_holder;
    double left_ns = MAX(holder->until_progress_ns - stage->progress_ns, 0);
    stop_computing(stage, holder);
    drop_gil(stage, holder);
    run_python(stage, holder, left_ns);
}

static void rest(struct stage *stage, struct player *player, double time_ns)
{
    drop_gil(stage, player);
    set_alarm(stage, stage->timers, player, stage->now_ns + time_ns);
}

static void wait_in(struct stage *stage, struct player *player, GQueue *queue)
{
    drop_gil(stage, player);
    player->since_ns = stage->now_ns;
    player->queue = queue;
    g_queue_push_tail_link(queue, &player->link);
}

static void wake(struct stage *stage, struct player *player, const struct player *waker,
                 const struct wh_resource *resource, double wakings)
{
    g_queue_unlink(player->queue, &player->link);
    player->queue = NULL;
    double at_ns = stage->now_ns + stage->conditions->waking_ns * wakings;
    add_leg(stage, player,
            (struct wh_leg){WH_LEG_WAIT, waker->trail, .resource = resource, player->step,
                            player->since_ns, at_ns});
    set_alarm(stage, stage->timers, player, at_ns);
}

static struct player *first_in(const GQueue *queue)
{
    return queue->head ? queue->head->data : NULL;
}

static void reach(struct stage *stage, const struct player *player, uint32_t index)
{
    struct live_point *point = &stage->points[index];
    point->is_reached = true;
    for (struct player *waiter; (waiter = first_in(&point->waiters));)
        wake(stage, waiter, player, waiter->step->resource, 1);
}

/* These return whether the player can go on at once. */

static bool await(struct stage *stage, struct player *player, uint32_t point)
{
    if (!stage->points[point].is_reached)
        wait_in(stage, player, &stage->points[point].waiters);
    return !player->queue;
}

static bool take(struct stage *stage, struct player *player, uint32_t index)
{
    struct live_gate *gate = &stage->gates[index];
    player->holds++;
    if (gate->is_gone)
        return true;
    if (gate->owner == player && !WH_AT(stage->script->gates, wh_gate, index)->lends) {
        gate->reentries++;
    } else if (gate->free) {
        gate->free--;
        gate->owner = player;
    } else {
        wait_in(stage, player, &gate->waiters);
    }
    return !player->queue;
}

static bool give(struct stage *stage, struct player *player, uint32_t index)
{
    const struct wh_gate *gate = WH_AT(stage->script->gates, wh_gate, index);
    struct live_gate *live = &stage->gates[index];
    struct player *next = first_in(&live->waiters);
    player->holds -= player->holds > 0;
    if (live->is_gone)
        return true;
    if (live->reentries && live->owner == player) {
        live->reentries--;
    } else if (live->overdrawn) {
        live->overdrawn--;
        live->owner = NULL;
    } else if (next) {
        live->owner = next;
        wake(stage, next, player, gate->resource, gate->wakings);
    } else {
        live->owner = NULL;
        live->free++;
    }
    return true;
}

static void take_item(struct stage *stage, struct player *player, uint32_t index)
{
    const GArray *jobs = WH_AT(stage->script->channels, wh_channel, index)->jobs;
    uint32_t item = stage->channels[index].got++;
    if (player->channel == index && item < jobs->len) {
        player->job = item;
        player->left = WH_AT(jobs, wh_job, item)->steps;
    }
}

static bool put(struct stage *stage, struct player *player, uint32_t index)
{
    const struct wh_channel *channel = WH_AT(stage->script->channels, wh_channel, index);
    struct live_channel *live = &stage->channels[index];
    struct player *getter = first_in(&live->getters);
    g_array_append_val(live->put_ns, stage->now_ns);
    if (getter) {
        take_item(stage, getter, index);
        wake(stage, getter, player, channel->resource, 1);
    } else if (channel->capacity && live->put_ns->len > live->got + channel->capacity) {
        wait_in(stage, player, &live->putters);
    }
    return !player->queue;
}

static bool get(struct stage *stage, struct player *player, uint32_t index)
{
    const struct wh_resource *queue = WH_AT(stage->script->channels, wh_channel, index)->resource;
    struct live_channel *live = &stage->channels[index];
    if (live->got >= live->put_ns->len) {
        wait_in(stage, player, &live->getters);
        return false;
    }
    if (player->channel == index)
        add_leg(stage, player,
                (struct wh_leg){WH_LEG_BACKLOG, player->trail, .resource = queue,
                                .from_ns = g_array_index(live->put_ns, double, live->got)});
    take_item(stage, player, index);
    if (first_in(&live->putters))
        wake(stage, first_in(&live->putters), player, queue, 1);
    return true;
}

static struct player *add_player(struct stage *stage, const struct wh_thread *thread,
                                 struct wh_steps steps, uint32_t channel)
{
    struct player *player = &stage->players[stage->player_count++];
    *player = (struct player){.link.data = player,
                              .thread = thread,
                              steps,
                              channel,
                              WH_NO_INDEX,
                              .cpu_left = 1,
                              .trail = WH_NO_INDEX};
    set_alarm(stage, stage->timers, player, stage->now_ns);
    return player;
}

/* Any new workers come with the first of the recorded ones. False if there are enough already. */
static bool hire(struct stage *stage, const struct player *player)
{
    struct live_channel *live = &stage->channels[player->channel];
    uint32_t recorded = WH_AT(stage->script->channels, wh_channel, player->channel)->workers;
    if (live->hired >= live->size)
        return false;
    bool is_first = !live->hired++;
    for (uint32_t i = recorded; is_first && i < live->size; i++) {
        struct player *extra =
            add_player(stage, player->thread, (struct wh_steps){0}, player->channel);
        extra->trail = player->trail;
        extra->cpu_left = player->cpu_left;
    }
    return true;
}

static bool finish(struct stage *stage, struct player *player)
{
    drop_gil(stage, player);
    player->is_done = true;
    return false;
}

static bool take_next_job(struct stage *stage, struct player *player)
{
    const struct wh_channel *channel = WH_AT(stage->script->channels, wh_channel, player->channel);
    struct live_channel *live = &stage->channels[player->channel];
    if (player->job != WH_NO_INDEX)
        live->is_done[WH_AT(channel->jobs, wh_job, player->job)->rank] = true;
    else if (!hire(stage, player))
        return finish(stage, player);
    while (live->done_ranks < channel->jobs->len && live->is_done[live->done_ranks])
        reach(stage, player, channel->first_point + live->done_ranks++);
    player->step = NULL;
    return live->got < channel->jobs->len ? get(stage, player, player->channel)
                                          : finish(stage, player);
}

static bool begin_work(struct stage *stage, struct player *player, const struct wh_step *step)
{
    for (int effort = 0; effort < WH_EFFORTS; effort++)
        player->effort_ns[effort] = step->time_ns[effort] * stage->left[step->target][effort] *
                                    (effort == WH_RESTING ? 1 : player->cpu_left) /
                                    MAX(step->count + (effort == WH_WITH_GIL), 1);
    player->phase = 0;
    player->phases = WH_EFFORTS * step->count + 1;
    return true;
}

static bool begin_pause(struct stage *stage, struct player *player, const struct wh_step *step)
{
    if (wh_is_unlocked(stage->change, step->resource))
        return true;
    rest(stage, player,
         step->time_ns[WH_RESTING] *
             (step->type == WH_STEP_UNFOLLOWED ? stage->conditions->unfollowed : 1));
    return false;
}

static bool begin_step(struct stage *stage, struct player *player, const struct wh_step *step)
{
    player->step = step;
    if (step->type <= WH_STEP_UNFOLLOWED)
        player->leg = (struct wh_leg){WH_LEG_STEP, player->trail, .resource = step->resource, step,
                                      stage->now_ns};
    switch (step->type) {
    case WH_STEP_WORK:
        return begin_work(stage, player, step);
    case WH_STEP_TIMEOUT:
    case WH_STEP_UNFOLLOWED:
        return begin_pause(stage, player, step);
    case WH_STEP_TAKE:
        return take(stage, player, step->target);
    case WH_STEP_GIVE:
        return give(stage, player, step->target);
    case WH_STEP_PUT:
        return put(stage, player, step->target);
    case WH_STEP_GET:
        return get(stage, player, step->target);
    case WH_STEP_REACH:
        reach(stage, player, step->target);
        return true;
    case WH_STEP_STOP:
        stage->players[step->count].is_stopped = !stage->conditions->awaits_stopped;
        return stage->players[step->count].is_stopped || await(stage, player, step->target);
    default:
        return await(stage, player, step->target);
    }
}

static bool begin_phase(struct stage *stage, struct player *player)
{
    enum wh_effort effort = player->phase++ % WH_EFFORTS;
    double time_ns = player->effort_ns[effort];
    if (effort == WH_WITH_GIL && (stage->has_gil || time_ns > 0)) {
        run_python(stage, player, time_ns);
    } else if (time_ns <= 0) {
        return true;
    } else if (effort == WH_COMPUTING) {
        drop_gil(stage, player);
        compute(stage, player, time_ns);
    } else {
        rest(stage, player, time_ns);
    }
    return false;
}

static bool go_on(struct stage *stage, struct player *player)
{
    if (player->phase < player->phases)
        return begin_phase(stage, player);
    if (player->leg.step)
        add_leg(stage, player, player->leg);
    player->leg.step = NULL;
    if (player->left.first >= player->left.end)
        return player->channel == WH_NO_INDEX ? finish(stage, player)
                                              : take_next_job(stage, player);
    const struct wh_step *step = WH_AT(stage->script->steps, wh_step, player->left.first++);
    /* One that was stopped still lets go on those who wait for it. */
    if (player->is_stopped && !player->holds && step->type <= WH_STEP_UNFOLLOWED)
        return true;
    return begin_step(stage, player, step);
}

/* Whoever waits for another's end is only behind those at the gates. */
static bool comes_first(const struct wh_step *a, const struct wh_step *b)
{
    return (a->type == WH_STEP_TAKE) != (b->type == WH_STEP_TAKE) ? a->type == WH_STEP_TAKE
                                                                  : a->at_ns < b->at_ns;
}

/* A guess in the script can make a deadlock that the program does not have. */
static bool force_earliest(struct stage *stage, struct wh_playback *playback)
{
    struct player *earliest = NULL;
    for (struct player *player = stage->players; player < stage->players + stage->player_count;
         player++)
        if (player->queue && player->step &&
            (!earliest || comes_first(player->step, earliest->step)))
            earliest = player;
    if (!earliest)
        return false;
    if (earliest->step->type == WH_STEP_TAKE)
        stage->gates[earliest->step->target].overdrawn++;
    else
        playback->halts++;
    wake(stage, earliest, earliest, NULL, 0);
    return ++playback->forced < WH_MOST_FORCED;
}

/* False if nothing is left to happen. */
static bool advance(struct stage *stage)
{
    const struct wh_conditions *conditions = stage->conditions;
    double speed = MIN(conditions->cores / (MAX(stage->computing, 1) + conditions->rivals), 1) /
                   (stage->computing > 1 ? conditions->crowding : 1);
    double timer_ns = wh_first_alarm_ns(stage->timers);
    double finish_ns =
        stage->now_ns + MAX(wh_first_alarm_ns(stage->finishes) - stage->progress_ns, 0) / speed;
    double next_ns = MIN(timer_ns, finish_ns);
    if (isinf(next_ns))
        return false;
    bool switches = stage->switch_ns < next_ns;
    next_ns = MIN(next_ns, stage->switch_ns);
    double progress_ns = (next_ns - stage->now_ns) * speed;
    stage->cpu_ns += progress_ns * stage->computing;
    stage->crowd_ns += progress_ns * stage->computing * stage->computing;
    stage->progress_ns += progress_ns;
    stage->now_ns = next_ns;
    if (switches) {
        switch_gil(stage);
        return true;
    }
    struct wh_alarm alarm =
        wh_alarm_take_first(timer_ns <= finish_ns ? stage->timers : stage->finishes);
    struct player *player = &stage->players[alarm.player];
    if (alarm.turn != player->turn)
        return true;
    if (player->is_computing)
        stop_computing(stage, player);
    while (go_on(stage, player))
        continue;
    return true;
}

/* Where a scene has no samples of an effort, it is like the other effort without the GIL. */
static void cut_scenes(struct stage *stage)
{
    const double trifle = 0.01;
    const GArray *scenes = stage->script->scenes;
    g_autofree double(*cuts)[WH_EFFORTS] = g_malloc0_n(scenes->len + 1, sizeof *cuts);
    for (guint i = 0; i < scenes->len; i++) {
        const struct wh_scene *scene = WH_AT(scenes, wh_scene, i);
        double all[WH_EFFORTS] = {0}, cut[WH_EFFORTS] = {0};
        for (guint j = 0; j < scene->spots->len; j++) {
            const struct wh_spot *spot = WH_AT(scene->spots, wh_spot, j);
            all[spot->effort] += spot->count;
            cut[spot->effort] += spot->count * wh_cut_at(stage->change, spot->stack);
        }
        for (int effort = 0; effort < WH_EFFORTS; effort++) {
            int like = effort == WH_WITH_GIL ? effort : WH_COMPUTING + WH_RESTING - effort;
            /* A thread that has samples of its own is not like the others. */
            bool is_apart = scene->wider == WH_NO_INDEX ||
                            (scene->spots->len && !WH_AT(scenes, wh_scene, scene->wider)->thread);
            double wider = is_apart ? 0 : cuts[scene->wider][effort];
            cuts[i][effort] = (cut[effort] + trifle * (cut[like] + trifle * wider)) /
                              (all[effort] + trifle * (all[like] + trifle));
            stage->left[i][effort] = MAX(1 - cuts[i][effort] * stage->conditions->cut, 0);
        }
    }
}

static void open_gates_and_channels(struct stage *stage)
{
    const struct wh_script *script = stage->script;
    for (guint i = 0; i < script->gates->len; i++) {
        const struct wh_gate *gate = WH_AT(script->gates, wh_gate, i);
        stage->gates[i].free = wh_new_size(stage->change, gate->resource) ?: gate->capacity;
        /* A pool on a Condition goes by the name of its lock, and stays without it. */
        stage->gates[i].is_gone = wh_is_unlocked(stage->change, gate->resource) &&
                                  (!gate->lends || wh_has_slots(gate->resource));
    }
    for (guint i = 0; i < script->channels->len; i++) {
        const struct wh_channel *channel = WH_AT(script->channels, wh_channel, i);
        struct live_channel *live = &stage->channels[i];
        live->put_ns = g_array_set_size(g_array_new(false, true, sizeof(double)), channel->stock);
        live->is_done = g_new0(bool, channel->jobs->len);
        live->size = wh_new_size(stage->change, channel->resource) ?: channel->workers;
        live->size = MIN(live->size, MAX(channel->jobs->len, channel->workers));
        stage->most_players += live->size;
    }
}

static void add_players(struct stage *stage)
{
    g_autoptr(GHashTable) by_actor = g_hash_table_new(NULL, NULL);
    WH_EACH_IN (const struct wh_script_part, part, stage->script->parts)
        g_hash_table_insert(by_actor, (void *)&part->thread->actor,
                            add_player(stage, part->thread, part->steps, part->channel));
    WH_EACH (const struct wh_resource, lock, stage->change->unlocked) {
        WH_EACH (const struct wh_usage, usage, lock->usages) {
            struct player *player = g_hash_table_lookup(by_actor, usage->actor);
            double saved_ns = (double)usage->contentions * stage->conditions->waiting_ns;
            if (player)
                player->cpu_left *= MAX(1 - saved_ns / (double)(player->thread->cpu_ns + 1), 0.05);
        }
    }
}

struct wh_playback wh_play(const struct wh_script *script, const struct wh_change_set *change,
                           const struct wh_conditions *conditions, GArray *path)
{
    g_autofree struct live_gate *gates = g_new0(struct live_gate, script->gates->len);
    g_autofree struct live_channel *channels = g_new0(struct live_channel, script->channels->len);
    g_autofree struct live_point *points = g_new0(struct live_point, script->points);
    g_autofree double(*left)[WH_EFFORTS] = g_malloc_n(script->scenes->len, sizeof *left);
    g_autoptr(GArray) timers = WH_ARRAY_OF(struct wh_alarm);
    g_autoptr(GArray) finishes = WH_ARRAY_OF(struct wh_alarm);
    g_autoptr(GArray) legs = path ? WH_ARRAY_OF(struct wh_leg) : NULL;
    struct stage stage = {script,
                          change,
                          conditions,
                          .most_players = script->parts->len,
                          gates,
                          channels,
                          points,
                          left,
                          .timers = timers,
                          finishes,
                          .has_gil = script->process->gils && !change->no_gil,
                          .interval_ns = script->switch_interval_ns,
                          INFINITY,
                          legs};
    cut_scenes(&stage);
    open_gates_and_channels(&stage);
    g_autofree struct player *players = stage.players = g_new0(struct player, stage.most_players);
    add_players(&stage);

    struct wh_playback playback = {0};
    const struct player *main = &players[script->main_part];
    while (!main->is_done)
        if (!advance(&stage) && !force_earliest(&stage, &playback))
            break;
    playback.length_ns = stage.now_ns;
    playback.crowd = stage.crowd_ns / MAX(stage.cpu_ns, 1);
    for (uint32_t i = main->trail; path && i != WH_NO_INDEX; i = WH_AT(legs, wh_leg, i)->before)
        g_array_append_vals(path, WH_AT(legs, wh_leg, i), 1);
    for (guint i = 0; i < script->channels->len; i++) {
        g_array_unref(channels[i].put_ns);
        g_free(channels[i].is_done);
    }
    return playback;
}
