/* `diff --json`. */
#include "analysis/output/json.h"
#include "analysis/diff/diff.h"
#include "analysis/model/each.h"

#include <math.h>

static json_t *side_json(const struct wh_side *side)
{
    json_t *paths = json_array();
    for (const char *const *path = side->paths; *path; path++)
        json_array_append_new(paths, wh_json_text(*path));
    return json_pack("{so so so so sb sb}", "path", wh_json_text(side->paths[0]), "paths", paths,
                     "duration_ns", wh_json_number(side->duration_ns), "core_wait_ns",
                     wh_json_number(side->core_wait_ns), "partial", side->partial_path != NULL,
                     "estimated", side->estimated);
}

static json_t *change_json(const struct wh_change *change)
{
    json_t *object = json_object();
    WH_SET(object, "before", wh_json_number_if(change->before >= 0, change->before));
    WH_SET(object, "after", wh_json_number_if(change->after >= 0, change->after));
    WH_SET(object, "percent", isfinite(change->percent) ? json_real(change->percent) : json_null());
    WH_SET(object, "regressed", json_boolean(change->regressed));
    WH_SET(object, "reason", wh_json_text(change->reason));
    WH_SET(object, "within_noise", json_boolean(change->doubtful));
    WH_SET(object, "chance", wh_json_number((uint64_t)fmin(change->chance, 0x1p62)));
    WH_SET(object, "machine", wh_json_number((uint64_t)fmin(change->machine, 0x1p62)));
    return object;
}

static json_t *pair_json(const struct wh_section *section, const struct wh_pair *pair)
{
    const struct wh_item *item = pair->after ?: pair->before;
    json_t *object = json_object();
    WH_SET(object, "name", wh_json_text(item->name));
    WH_SET(object, "kind", wh_json_text(item->kind));
    WH_SET(object, "site", wh_json_text(item->site));
    WH_SET(object, "status", json_string(!pair->before ? "new" : pair->after ? "matched" : "gone"));
    WH_SET(object, "name_before", wh_json_text(pair->before ? pair->before->name : NULL));
    WH_SET(object, "regressed", json_boolean(pair->regressed));
    WH_SET(object, "accepted", json_boolean(pair->accepted));
    for (int i = 0; section->figures[i].name; i++)
        WH_SET(object, section->figures[i].name, change_json(&pair->changes[i]));
    return object;
}

bool wh_write_diff_json(const struct wh_diff *diff, FILE *stream, GError **error)
{
    double threshold = diff->options.threshold_percent;
    json_auto_t *object = json_pack("{si}", "format", WH_JSON_FORMAT);
    WH_SET(object, "before", side_json(&diff->before));
    WH_SET(object, "after", side_json(&diff->after));
    WH_SET(object, "threshold_percent", threshold < 0 ? json_null() : json_real(threshold));
    WH_SET(object, "noise_ns", wh_json_number(diff->least_noise_ns));
    WH_SET(object, "regressions", wh_json_number(diff->regressions));
    for (int i = 0; i < WH_SECTIONS; i++) {
        const struct wh_comparison *comparison = &diff->comparisons[i];
        json_t *rows = json_array();
        WH_EACH_IN (struct wh_pair, pair, comparison->pairs)
            json_array_append_new(rows, pair_json(comparison->section, pair));
        WH_SET(object, comparison->section->name, rows);
    }
    return wh_json_write(object, stream, error);
}
