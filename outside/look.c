#include "outside/look.h"

struct wh_look *wh_look_new(void)
{
    struct wh_look *look = g_new0(struct wh_look, 1);
    look->time_ns = (uint64_t)g_get_monotonic_time() * 1000;
    look->threads = g_ptr_array_new_with_free_func(g_free);
    look->tasks = g_ptr_array_new_with_free_func(g_free);
    look->instances = g_ptr_array_new_with_free_func(g_free);
    look->holds = g_array_new(false, false, sizeof(struct wh_seen_hold));
    return look;
}

void wh_look_free(struct wh_look *look)
{
    if (!look)
        return;
    g_ptr_array_unref(look->threads);
    g_ptr_array_unref(look->tasks);
    g_ptr_array_unref(look->instances);
    g_array_unref(look->holds);
    g_free(look);
}
