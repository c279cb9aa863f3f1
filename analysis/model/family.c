#include "analysis/model/family.h"

#include "analysis/model/each.h"

const struct wh_relative *wh_relative_of(const struct wh_survey *survey, uint32_t pid)
{
    if (!survey)
        return NULL;
    WH_EACH_IN (const struct wh_relative, relative, survey->relatives)
        if (relative->seen.relative == pid)
            return relative;
    return NULL;
}

bool wh_has_pipe_end(const struct wh_relative *relative, uint32_t pipe, bool to_read)
{
    struct wh_list ends = to_read ? relative->seen.read_ends : relative->seen.write_ends;
    for (uint32_t i = 0; i < ends.length; i++)
        if (ends.items[i] == pipe)
            return true;
    return false;
}

void wh_survey_free(struct wh_survey *survey)
{
    if (!survey)
        return;
    WH_EACH_IN (struct wh_relative, relative, survey->relatives) {
        g_free((void *)relative->seen.read_ends.items);
        g_free((void *)relative->seen.write_ends.items);
    }
    g_array_unref(survey->relatives);
    g_free(survey);
}
