#include "cli/recording/profiling.h"

#include "cli/error.h"

#include <string.h>

/* The tracer's limits. */
enum {
    MOST_TARGETS = 64,
    LONGEST_TARGET = 255,
};

struct wh_profiling wh_profiling;

gboolean wh_profiling_parse_target(const char *option, const char *value,
                                   gpointer data G_GNUC_UNUSED, GError **error)
{
    /* Python's names are in this form, however they were typed. */
    g_autofree char *target = g_utf8_normalize(value, -1, G_NORMALIZE_NFKC);
    g_autoptr(GRegex) form = g_regex_new(
        "^\\s*([^:,/]+?)\\s*:\\s*([^\\s:,.()]+(?:\\.[^\\s:,.()]+)*)(?:\\(\\))?\\s*$", 0, 0, NULL);
    if (!target || !g_regex_match(form, target, 0, NULL))
        return wh_fail(error, WH_CLI_FAILED,
                       "%s takes MODULE:FUNCTION, such as shop.cart:Cart.total or __main__:work, "
                       "not '%s'.",
                       option, value);
    if (!wh_profiling.targets)
        wh_profiling.targets = g_ptr_array_new_with_free_func(g_free);
    if (wh_profiling.targets->len == MOST_TARGETS || strlen(target) > LONGEST_TARGET)
        return wh_fail(
            error, WH_CLI_FAILED,
            "%s takes up to %d functions, of up to %d bytes each. For more, use --calls.", option,
            MOST_TARGETS, LONGEST_TARGET);
    g_ptr_array_add(wh_profiling.targets, g_regex_replace(form, target, -1, 0, "\\1:\\2", 0, NULL));
    return true;
}

GStrv wh_profiling_environment(GStrv environment)
{
    if (wh_profiling.calls)
        environment = g_environ_setenv(environment, "WHOHELD_CALLS", "1", true);
    if (!wh_profiling.targets)
        return environment;
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < wh_profiling.targets->len; i++)
        g_string_append_printf(list, "%s%s", i ? "," : "", (char *)wh_profiling.targets->pdata[i]);
    return g_environ_setenv(environment, "WHOHELD_TIME", list->str, true);
}
