#include "cli/window.h"

#include "cli/error.h"

#include <math.h>

struct wh_window wh_window = {.to_ns = WH_TO_THE_END};

gboolean wh_window_parse(const char *option, const char *value, gpointer data G_GNUC_UNUSED,
                         GError **error)
{
    char *end = NULL;
    double seconds = g_ascii_strtod(value, &end);
    if (end == value || *end || !(seconds >= 0 && seconds <= 1e9))
        return wh_fail(error, WH_CLI_FAILED,
                       "%s takes seconds from the recording's start, such as 0, 30 or 2.5, not "
                       "'%s'.",
                       option, value);
    wh_window.given = true;
    *(g_str_equal(option, "--from") ? &wh_window.from_ns : &wh_window.to_ns) =
        (uint64_t)llround(seconds * 1e9);
    return wh_window.from_ns < wh_window.to_ns ||
           wh_fail(error, WH_CLI_FAILED,
                   "--to must be later than --from, which is 0 unless given. Both count seconds "
                   "from the recording's start.");
}
