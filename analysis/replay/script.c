#include "analysis/replay/script.h"

bool wh_is_lender(const struct wh_resource *resource)
{
    return wh_lends(resource) && !wh_has(resource, WH_CROSSES_PROCESSES | WH_HAS_WORKERS);
}

bool wh_is_work_queue(const struct wh_resource *resource)
{
    return wh_has(resource, WH_HAS_DEPTH) && !wh_is_lender(resource) &&
           resource->total[WH_OP_GET].acquisitions;
}

bool wh_is_plain_lock(const struct wh_resource *resource)
{
    return resource->category == WH_CATEGORY_LOCK && !wh_is_signal(resource);
}

void wh_script_free(struct wh_script *script)
{
    WH_EACH_IN (struct wh_scene, scene, script->scenes)
        g_array_unref(scene->spots);
    WH_EACH_IN (struct wh_channel, channel, script->channels)
        WH_UNREF(g_array, channel->jobs, channel->ends);
    WH_UNREF(g_array, script->steps, script->scenes, script->gates, script->channels,
             script->parts);
    g_free(script);
}
