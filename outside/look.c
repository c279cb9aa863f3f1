#include "outside/look.h"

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
