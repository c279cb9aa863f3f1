/* What `whatif` prints. */
#include "analysis/replay/prediction.h"

#include "analysis/model/words.h"
#include "analysis/output/json.h"
#include "analysis/output/text.h"

enum {
    DETAIL = 13
};

static void put_label(struct wh_text *text, const char *label)
{
    g_autofree char *padded = g_strdup_printf("  %-*s", DETAIL - 2, label);
    wh_text_put(text, WH_STYLE_BOLD, padded);
}

static char *describe_gain(const struct wh_prediction *prediction)
{
    double left = wh_share(prediction->predicted_ns, prediction->recorded_ns);
    if (prediction->low_ns <= prediction->recorded_ns && left > 0.95 && left < 1.05)
        return g_strdup("no gain to speak of");
    if (left > 1)
        return g_strdup_printf("%.0f%% longer", 100 * (left - 1));
    return g_strdup_printf("%s shorter", wh_percent(1 - left).text);
}

static void put_figures(struct wh_text *text, const struct wh_prediction *prediction)
{
    g_autofree char *gain = describe_gain(prediction);
    put_label(text, "predicted");
    wh_text_wrap(text, WH_STYLE_GOOD, DETAIL, "%s (%s to %s) on %g CPU%s: %s",
                 wh_duration(prediction->predicted_ns).text, wh_duration(prediction->low_ns).text,
                 wh_duration(prediction->high_ns).text, prediction->cores,
                 prediction->cores > 1 ? "s" : "", gain);
    put_label(text, "next");
    wh_text_wrap(text, WH_STYLE_PLAIN, DETAIL, "%s%s%s", prediction->limit,
                 prediction->next ? " " : "", prediction->next ? prediction->next->advice : "");
    for (guint i = 0; i < prediction->assumptions->len; i++) {
        put_label(text, i ? "" : "assuming");
        wh_text_wrap(text, WH_STYLE_DIM, DETAIL, "%s", (char *)prediction->assumptions->pdata[i]);
    }
}

bool wh_write_prediction_text(const struct wh_prediction *prediction, bool colour, FILE *stream,
                              GError **error)
{
    g_autoptr(GString) out = g_string_new(NULL);
    struct wh_text text = {out, .options.colour = colour};
    wh_text_put(&text, WH_STYLE_BOLD, "whoheld whatif: ");
    wh_text_wrap(&text, WH_STYLE_PLAIN, 2, "%s", prediction->change);
    wh_text_notices(&text, prediction->recording);
    put_label(&text, "recorded");
    wh_text_line(&text, WH_STYLE_PLAIN, DETAIL, "%s", wh_duration(prediction->recorded_ns).text);
    if (prediction->refusal.kind) {
        put_label(&text, "predicted");
        wh_text_wrap(&text, WH_STYLE_WARNING, DETAIL, "No prediction. %s",
                     prediction->refusal.message);
    } else {
        put_figures(&text, prediction);
    }
    return wh_text_write(&text, stream, error);
}

bool wh_write_prediction_json(const struct wh_prediction *prediction, FILE *stream, GError **error)
{
    const struct wh_replay_refusal *refusal = &prediction->refusal;
    json_auto_t *all = json_pack("{si}", "format", WH_JSON_FORMAT);
    WH_SET(all, "change", wh_json_text(prediction->change));
    WH_SET(all, "recorded_ns", wh_json_number(prediction->recorded_ns));
    WH_SET(all, "predicted_ns", wh_json_number_if(!refusal->kind, prediction->predicted_ns));
    WH_SET(all, "low_ns", wh_json_number_if(!refusal->kind, prediction->low_ns));
    WH_SET(all, "high_ns", wh_json_number_if(!refusal->kind, prediction->high_ns));
    WH_SET(all, "next", prediction->next ? wh_json_finding(prediction->next) : json_null());
    WH_SET(all, "limit", wh_json_text(prediction->limit));
    WH_SET(all, "replayed_ns", wh_json_number_if(!refusal->kind, prediction->replayed_ns));
    WH_SET(all, "cpus", refusal->kind ? json_null() : json_real(prediction->cores));
    json_t *assumptions = json_array();
    WH_EACH (const char, assumption, prediction->assumptions)
        json_array_append_new(assumptions, wh_json_text(assumption));
    WH_SET(all, "assumptions", assumptions);
    WH_SET(all, "refusal",
           refusal->kind ? json_pack("{ss so}", "kind", refusal->kind, "message",
                                     wh_json_text(refusal->message))
                         : json_null());
    return wh_json_write(all, stream, error);
}
