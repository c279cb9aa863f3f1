#include "analysis/model/window.h"

#include <glib.h>

struct wh_phrase wh_seconds(uint64_t ns)
{
    struct wh_phrase phrase;
    uint64_t ms = (ns + 500000) / 1000000;
    g_ascii_formatd(phrase.text, sizeof phrase.text, "%.15g", (double)ms / 1000);
    return phrase;
}

char *wh_window_in_words(uint64_t from_ns, uint64_t to_ns)
{
    if (to_ns == WH_TO_THE_END)
        return g_strdup_printf("from %s s to the end", wh_seconds(from_ns).text);
    return g_strdup_printf("from %s s to %s s", wh_seconds(from_ns).text, wh_seconds(to_ns).text);
}
