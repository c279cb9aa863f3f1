#include "cli/recording/lookout.h"

#include "analysis/model/each.h"
#include "analysis/read/excerpt.h"
#include "analysis/read/kept_notices.h"
#include "cli/clock.h"
#include "cli/disk.h"
#include "cli/error.h"
#include "cli/recording/pieces.h"

#include <time.h>
#include <unistd.h>

#define MS UINT64_C(1000000)

/* A report starts at a full keyframe, and a large one can be this long in coming. */
static const uint64_t LEAD_NS = 10000 * MS;
static const double LAST_GLANCE_S = 30;

enum {
    /* Glances take at most one part in this many of a CPU. */
    CPU_PARTS = 4,
    COPY_TRIES = 5,
};

static GStrv list_pieces(const char *ctf)
{
    g_autoptr(GPtrArray) pieces = wh_pieces_list(ctf);
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    WH_EACH (const struct wh_piece, piece, pieces) {
        /* One that is still being made has no events, and does not look like a trace. */
        g_autofree char *metadata = g_build_filename(piece->path, "metadata", NULL);
        if (access(metadata, F_OK) == 0)
            g_strv_builder_add(paths, piece->path);
    }
    return g_strv_builder_end(paths);
}

static bool all_exist(GStrv paths)
{
    while (*paths && g_file_test(*paths, G_FILE_TEST_IS_DIR))
        paths++;
    return !*paths;
}

/* A chunk that is moved or trimmed meanwhile would leave a hole, so the copy is then made anew. */
static bool copy_period(struct wh_running_trace trace, struct wh_period period, const char *ctf,
                        uint64_t *newest_ns, GError **error)
{
    g_autofree char *streams = g_build_filename(ctf, "ust", NULL);
    g_autoptr(GError) failure = NULL;
    for (int tries = 0; tries < COPY_TRIES; tries++) {
        g_clear_error(&failure);
        wh_tree_remove(streams);
        gint64 archived = wh_pieces_last_archived(trace.ctf);
        g_auto(GStrv) pieces = list_pieces(trace.ctf);
        bool copied =
            wh_excerpt_write((const char *const *)pieces, period, ctf, newest_ns, &failure);
        if (!all_exist(pieces) || archived != wh_pieces_last_archived(trace.ctf))
            continue;
        if (copied) {
            g_autofree char *notices = g_build_filename(trace.ctf, WH_KEPT_NOTICES_FILE, NULL);
            g_autofree char *copy = g_build_filename(ctf, WH_KEPT_NOTICES_FILE, NULL);
            wh_tree_copy(notices, copy);
            return true;
        }
        /* With no spare metadata, it takes a rotation to have a process's own written. */
        if (!trace.session || !g_error_matches(failure, WH_ANALYSIS_ERROR, WH_ANALYSIS_DAMAGED) ||
            !wh_session_rotate_and_wait(trace.session, g_strv_length(pieces), NULL))
            break;
    }
    return wh_fail(error, WH_CLI_FAILED, "%s",
                   failure ? failure->message : "the trace changed too fast to be copied.");
}

/* Only the trace knows its clock, which in a time namespace is not whoheld's. */
bool wh_save_last_seconds(struct wh_running_trace trace, double seconds, const char *ctf,
                          GError **error)
{
    uint64_t newest_ns = 0;
    if (!copy_period(trace, (struct wh_period){UINT64_MAX, 0}, ctf, &newest_ns, error))
        return false;
    if (!newest_ns)
        return wh_fail(error, WH_CLI_FAILED, "nothing has been recorded yet.");
    /* Of the latest flush, one CPU's packet may be there without another's. */
    struct wh_period period = {wh_minus(newest_ns, (uint64_t)(seconds * 1e9) + 1000 * MS),
                               newest_ns - WH_WATCHED_FLUSH_US * UINT64_C(1000) / 2};
    return copy_period(trace, period, ctf, &newest_ns, error);
}

struct wh_report *wh_glance_report(const struct wh_glance *glance, uint64_t from_ns, GError **error)
{
    struct wh_analysis_options options = {
        .stopped_early = true,
        .verbatim = glance->verbatim,
        .window = {true, from_ns, glance->until_ns, .is_on_trace_clock = true},
    };
    return wh_analyse((const char *[]){glance->ctf, NULL}, &options, error);
}

static json_t *digest_copy(const struct wh_lookout *lookout, const char *ctf, GError **error)
{
    struct wh_period period = {
        wh_minus(lookout->until_ns, (uint64_t)(lookout->span_s * 1e9) + LEAD_NS), UINT64_MAX};
    uint64_t newest_ns = 0;
    if (!copy_period(lookout->trace, period, ctf, &newest_ns, error))
        return NULL;
    struct wh_glance glance = {ctf, lookout->until_ns,
                               wh_minus(newest_ns, lookout->is_last ? 0 : WH_UNSETTLED_NS),
                               lookout->verbatim};
    if (glance.until_ns <= glance.since_ns)
        return json_object();
    g_autoptr(GError) failure = NULL;
    json_t *digest = lookout->digest(&glance, lookout->argument, &failure);
    /* There is no keyframe in it yet, so the next glance starts at the same place. */
    if (g_error_matches(failure, WH_ANALYSIS_ERROR, WH_ANALYSIS_NO_MATCH) ||
        g_error_matches(failure, WH_ANALYSIS_ERROR, WH_ANALYSIS_EMPTY))
        return json_object();
    return json_pack("{sI so* ss*}", "until_ns", (json_int_t)glance.until_ns, "digest", digest,
                     "error", failure ? g_utf8_make_valid(failure->message, -1) : NULL);
}

static json_t *take_glance(void *argument, GError **error)
{
    const struct wh_lookout *lookout = argument;
    /* It is too deep to pass for a chunk, and goes with the store whatever happens. */
    g_autofree char *scratch = g_build_filename(lookout->trace.ctf, ".glance", NULL);
    g_autofree char *ctf = g_build_filename(scratch, "ctf", NULL);
    wh_tree_remove(scratch);
    g_mkdir_with_parents(ctf, 0700);
    g_setenv("TMPDIR", scratch, true);
    json_t *answer = digest_copy(lookout, ctf, error);
    wh_tree_remove(scratch);
    json_object_set_new(answer, "cpu_us", json_integer(clock() * G_USEC_PER_SEC / CLOCKS_PER_SEC));
    return answer;
}

/* Frees the answer, which may be NULL. */
static json_t *take_digest(struct wh_lookout *lookout, json_t *answer, GError **error)
{
    json_int_t cpu_us = json_integer_value(json_object_get(answer, "cpu_us"));
    lookout->due = MAX(lookout->due, lookout->began + cpu_us * CPU_PARTS);
    lookout->until_ns =
        (uint64_t)json_integer_value(json_object_get(answer, "until_ns")) ?: lookout->until_ns;
    const char *failure = json_string_value(json_object_get(answer, "error"));
    if (failure)
        g_set_error_literal(error, WH_CLI_ERROR, WH_CLI_FAILED, failure);
    json_t *digest = json_incref(json_object_get(answer, "digest"));
    json_decref(answer);
    return digest;
}

bool wh_lookout_tend(struct wh_lookout *lookout, json_t **digest, GError **error)
{
    json_t *answer = NULL;
    if (wh_errand_has_ended(&lookout->errand, &answer, error)) {
        *digest = take_digest(lookout, answer, error);
        return true;
    }
    if (lookout->errand.pid || wh_ms_until(lookout->due) > 0)
        return false;
    gint64 interval_us = (gint64)(lookout->interval_s * G_USEC_PER_SEC);
    lookout->began = g_get_monotonic_time();
    /* It keeps to the beat, unless it has fallen far behind. */
    lookout->due = MAX(lookout->due, lookout->began - interval_us / 4) + interval_us;
    return !wh_errand_start(&lookout->errand, take_glance, lookout, error);
}

json_t *wh_lookout_finish(struct wh_lookout *lookout, GError **error)
{
    wh_errand_cancel(&lookout->errand);
    lookout->is_last = true;
    json_t *answer = NULL;
    if (wh_errand_start(&lookout->errand, take_glance, lookout, error))
        wh_errand_await(&lookout->errand, LAST_GLANCE_S, &answer, error);
    return take_digest(lookout, answer, error);
}
