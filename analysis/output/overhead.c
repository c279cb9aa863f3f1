/* The tracer's own cost, with which every report ends. */
#include "analysis/model/overhead.h"

#include "analysis/model/words.h"
#include "analysis/output/json.h"
#include "analysis/output/text.h"

void wh_text_overhead(struct wh_text *text, const struct wh_recording *recording)
{
    struct wh_overhead overhead = wh_overhead_of(recording);
    g_autofree char *calls =
        overhead.calls_ns ? g_strdup_printf(", calls %s", wh_duration(overhead.calls_ns).text)
                          : NULL;
    wh_text_end_line(text);
    wh_text_wrap(text, WH_STYLE_DIM, 0,
                 "Estimated tracer overhead: %.1f%% of the run (background %s, hooks %s%s).",
                 100 * overhead.share, wh_duration(overhead.background_ns).text,
                 wh_duration(overhead.hooks_ns).text, calls ?: "");
}

json_t *wh_json_overhead(const struct wh_recording *recording)
{
    struct wh_overhead overhead = wh_overhead_of(recording);
    json_t *object = json_object();
    WH_SET(object, "share", json_real(overhead.share));
    WH_SET(object, "time_ns", wh_json_number(overhead.time_ns));
    WH_SET(object, "background_ns", wh_json_number(overhead.background_ns));
    WH_SET(object, "hooks_ns", wh_json_number(overhead.hooks_ns));
    WH_SET(object, "calls_ns", wh_json_number(overhead.calls_ns));
    return object;
}
