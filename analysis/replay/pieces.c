#include "analysis/replay/pieces.h"

enum {
    FITTING_ROUNDS = 50
};

/* A piece that is long enough to have samples of its own, or all others with one thing held. */
struct setting {
    const struct wh_resource *held;
    bool is_single;
    uint32_t scene;
    double length_ns; /* on the course's axis */
    double effort_ns[WH_EFFORTS];
};

static struct wh_scene *scene_at(const struct wh_scenery *scenery, uint32_t index)
{
    return WH_AT(scenery->writing->script->scenes, wh_scene, index);
}

static uint32_t add_scene(struct wh_scenery *scenery, const struct wh_course *course,
                          uint32_t wider)
{
    struct wh_scene scene = {course ? course->thread : NULL, wider,
                             .spots = WH_ARRAY_OF(struct wh_spot)};
    return g_array_append_val(scenery->writing->script->scenes, scene)->len - 1;
}

/* The scene of all the samples of the course, or else of the process, with that held. */
static uint32_t wide_scene(struct wh_scenery *scenery, const struct wh_course *course,
                           const struct wh_resource *held, uint32_t wider)
{
    GHashTable *known = course ? scenery->of_thread : scenery->of_process;
    void *index;
    if (g_hash_table_lookup_extended(known, held, NULL, &index))
        return GPOINTER_TO_UINT(index);
    uint32_t scene = add_scene(scenery, course, wider);
    const GPtrArray *samples =
        course ? course->samples : scenery->writing->courses->process->samples;
    const struct wh_actor *main = &scenery->writing->courses->main->thread->actor;
    WH_EACH (const struct wh_tally, sample, samples) {
        struct wh_spot spot = {sample->stack, wh_effort_in(sample->state), (double)sample->count};
        if (!wh_is_waiting(sample->state) && (course || held || sample->actor != main) &&
            g_hash_table_lookup(scenery->writing->held_at, sample->stack) == held)
            g_array_append_val(scene_at(scenery, scene)->spots, spot);
    }
    struct wh_scene *wide = scene_at(scenery, scene);
    double all = 1;
    WH_EACH_IN (const struct wh_spot, spot, wide->spots)
        all += spot->count;
    WH_EACH_IN (const struct wh_spot, spot, wide->spots)
        wide->shares[spot->effort] += spot->count / all;
    g_hash_table_insert(known, (void *)held, GUINT_TO_POINTER(scene));
    return scene;
}

static guint setting_for(struct wh_scenery *scenery, const struct wh_course *course,
                         GArray *settings, const struct wh_resource *held, bool is_single)
{
    for (guint i = 0; i < settings->len && !is_single; i++)
        if (WH_AT(settings, setting, i)->held == held && !WH_AT(settings, setting, i)->is_single)
            return i;
    /* The other threads are often alike, but seldom like the main one. */
    bool is_apart = course == scenery->writing->courses->main && !held;
    uint32_t widest = is_apart ? WH_NO_INDEX : wide_scene(scenery, NULL, held, WH_NO_INDEX);
    struct setting setting = {
        held, is_single,
        .scene = add_scene(scenery, course, wide_scene(scenery, course, held, widest))};
    return g_array_append_val(settings, setting)->len - 1;
}

static void share_out(struct wh_scenery *scenery, const GArray *spots, const GArray *settings)
{
    WH_EACH_IN (const struct wh_spot, spot, spots) {
        const struct wh_resource *held =
            g_hash_table_lookup(scenery->writing->held_at, spot->stack);
        const struct setting *home = NULL;
        WH_EACH_IN (const struct setting, setting, settings)
            if (!setting->is_single && (setting->held == held || (!home && !setting->held)))
                home = setting;
        if (home)
            g_array_append_vals(scene_at(scenery, home->scene)->spots, spot, 1);
    }
}

/* From its own samples and the thread's. Most holds that no sample saw only run Python. */
static void guess_efforts(const struct wh_scenery *scenery, struct setting *setting)
{
    for (int effort = 0; effort < WH_EFFORTS; effort++)
        setting->effort_ns[effort] = effort == WH_WITH_GIL || !setting->held ? 0.05 : 0.001;
    const struct wh_scene *own = scene_at(scenery, setting->scene);
    const struct wh_scene *wider = scene_at(scenery, own->wider);
    if (!wider->spots->len && wider->wider != WH_NO_INDEX)
        wider = scene_at(scenery, wider->wider);
    WH_EACH_IN (const struct wh_spot, spot, own->spots)
        setting->effort_ns[spot->effort] += spot->count;
    for (int effort = 0; effort < WH_EFFORTS; effort++)
        setting->effort_ns[effort] += wider->shares[effort];
}

/* Scales the guesses by turns to each setting's length and to each effort's total. */
static void fit_efforts(const struct wh_lap *lap, GArray *settings)
{
    for (int round = 0; round < (settings->len > 1 ? FITTING_ROUNDS : 1); round++) {
        double sums[WH_EFFORTS] = {0};
        WH_EACH_IN (struct setting, setting, settings) {
            double *effort_ns = setting->effort_ns;
            double sum = effort_ns[WH_WITH_GIL] + effort_ns[WH_COMPUTING] + effort_ns[WH_RESTING];
            for (int effort = 0; effort < WH_EFFORTS && sum > 0; effort++) {
                effort_ns[effort] *= setting->length_ns / sum;
                sums[effort] += effort_ns[effort];
            }
        }
        WH_EACH_IN (struct setting, setting, settings)
            for (int effort = 0; effort < WH_EFFORTS; effort++)
                if (sums[effort] > 0)
                    setting->effort_ns[effort] *= (double)lap->effort_ns[effort] / sums[effort];
    }
}

static double length_of(const struct wh_course *course, const struct wh_work_piece *piece)
{
    return (double)wh_axis_length(&course->axis, piece->period.from_ns, piece->period.to_ns);
}

void wh_fill_pieces(struct wh_scenery *scenery, const struct wh_course *course,
                    const struct wh_lap *lap, GArray *pieces)
{
    g_autoptr(GArray) settings = WH_ARRAY_OF(struct setting);
    g_autoptr(GArray) spots = WH_ARRAY_OF(struct wh_spot);
    g_autofree guint *homes = g_new0(guint, pieces->len + 1);
    double interval_ns = 1e9 / MAX(course->thread->process->sample_hz, 1);
    for (guint i = 0; i < pieces->len; i++) {
        struct wh_work_piece *piece = WH_AT(pieces, wh_work_piece, i);
        double length_ns = length_of(course, piece);
        piece->scene = WH_NO_INDEX;
        if (length_ns <= 0) {
            wh_spots_during(course, piece->period, spots);
            continue;
        }
        bool is_single = !piece->is_guessed && length_ns >= interval_ns;
        homes[i] = setting_for(scenery, course, settings, piece->held, is_single);
        struct setting *setting = WH_AT(settings, setting, homes[i]);
        setting->length_ns += length_ns;
        piece->scene = setting->scene;
        wh_spots_during(course, piece->period,
                        is_single ? scene_at(scenery, piece->scene)->spots : spots);
    }
    share_out(scenery, spots, settings);
    WH_EACH_IN (struct setting, setting, settings)
        guess_efforts(scenery, setting);
    fit_efforts(lap, settings);
    for (guint i = 0; i < pieces->len; i++) {
        struct wh_work_piece *piece = WH_AT(pieces, wh_work_piece, i);
        if (piece->scene == WH_NO_INDEX)
            continue;
        const struct setting *setting = WH_AT(settings, setting, homes[i]);
        for (int effort = 0; effort < WH_EFFORTS; effort++)
            piece->effort_ns[effort] =
                setting->effort_ns[effort] * length_of(course, piece) / setting->length_ns;
    }
}
