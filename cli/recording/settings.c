#include "cli/recording/settings.h"

#include "cli/error.h"

#include <string.h>

struct wh_settings wh_settings;

bool wh_parse_duration(const char *option, const char *value, double *seconds, GError **error)
{
    char *end = NULL;
    *seconds = g_ascii_strtod(value, &end);
    if (!*end && *seconds > 0 && *seconds <= 1e9)
        return true;
    return wh_fail(error, WH_CLI_FAILED,
                   "%s takes a number of seconds above 0, such as 30 or 2.5, not '%s'.", option,
                   value);
}

bool wh_parse_count(const char *option, const char *value, unsigned *count, GError **error)
{
    guint64 number = 0;
    if (!g_ascii_string_to_unsigned(value, 10, 1, G_MAXINT, &number, NULL))
        return wh_fail(error, WH_CLI_FAILED, "%s takes a whole number above 0, not '%s'.", option,
                       value);
    *count = (unsigned)number;
    return true;
}

gboolean wh_settings_parse_seconds(const char *option, const char *value,
                                   gpointer data G_GNUC_UNUSED, GError **error)
{
    return wh_parse_duration(option, value, &wh_settings.seconds, error);
}

gboolean wh_settings_parse_pid(const char *option, const char *value, gpointer data G_GNUC_UNUSED,
                               GError **error)
{
    g_autofree char *bare = g_strstrip(g_strdup(value));
    guint64 pid = 0;
    if (!g_ascii_string_to_unsigned(bare, 10, 1, G_MAXINT, &pid, NULL))
        return wh_fail(error, WH_CLI_FAILED, "%s takes one process id, not '%s'.", option, value);
    wh_settings.pid = (int)pid;
    return true;
}

gboolean wh_settings_parse_size(const char *option, const char *value, gpointer data G_GNUC_UNUSED,
                                GError **error)
{
    static const char units[] = "kmgt";
    g_autofree char *text = g_ascii_strdown(value, -1);
    char *end = NULL;
    double size = g_ascii_strtod(text, &end);
    end += *end == ' ';
    const char *unit = *end ? strchr(units, *end) : NULL;
    if (unit) {
        size *= (double)(UINT64_C(1024) << (10 * (unit - units)));
        end++;
    }
    if (!g_strv_contains((const char *[]){"", "b", "ib", NULL}, end) ||
        !(size >= 1 << 20 && size < 1e18))
        return wh_fail(error, WH_CLI_FAILED,
                       "%s takes a size of at least 1M, such as 500M or 2G, not '%s'.", option,
                       value);
    wh_settings.max_size = (uint64_t)size;
    return true;
}

gboolean wh_settings_parse_relay(const char *option, const char *value, gpointer data G_GNUC_UNUSED,
                                 GError **error)
{
    g_autoptr(GRegex) form = g_regex_new(
        "^(?:net6?://)?((?:[a-z0-9_][a-z0-9_.-]*|(\\[[0-9a-f:.]+\\]))(?::(\\d+):(\\d+))?)/?$",
        G_REGEX_CASELESS | G_REGEX_DOLLAR_ENDONLY, 0, NULL);
    g_auto(GStrv) groups = g_regex_split(form, value, 0);
    /* Around the groups that matched come the two empty ends of the text. */
    guint count = g_strv_length(groups);
    bool valid = count > 2;
    for (guint port = 3; valid && port + 1 < count; port++)
        valid = g_ascii_string_to_unsigned(groups[port], 10, 1, G_MAXUINT16, NULL, NULL);
    if (!valid)
        return wh_fail(error, WH_CLI_FAILED,
                       "%s takes HOST, or HOST:CONTROL_PORT:DATA_PORT, not '%s'.", option, value);
    g_free(wh_settings.relay_url);
    wh_settings.relay_url = g_strconcat(*groups[2] ? "net6://" : "net://", groups[1], NULL);
    return true;
}

static bool parse_condition(const char *option, const char *condition, GError **error)
{
    struct wh_thresholds *thresholds = &wh_settings.trigger.thresholds;
    if (g_str_equal(condition, "deadlock"))
        return thresholds->deadlock = true;
    uint64_t *threshold_ns = g_str_has_prefix(condition, "wait=")      ? &thresholds->wait_ns
                             : g_str_has_prefix(condition, "request=") ? &thresholds->request_ns
                             : g_str_has_prefix(condition, "lag=")     ? &thresholds->lag_ns
                                                                       : NULL;
    if (!threshold_ns)
        return wh_fail(error, WH_CLI_FAILED,
                       "%s takes wait=SECONDS, request=SECONDS, lag=SECONDS or deadlock, or "
                       "several with commas between, not '%s'.",
                       option, condition);
    double seconds = 0;
    if (!wh_parse_duration(option, strchr(condition, '=') + 1, &seconds, error))
        return false;
    *threshold_ns = MAX((uint64_t)(seconds * 1e9), 1);
    return true;
}

gboolean wh_settings_parse_trigger(const char *option, const char *value,
                                   gpointer data G_GNUC_UNUSED, GError **error)
{
    g_auto(GStrv) conditions = g_strsplit(*value ? value : ",", ",", 0);
    for (char **condition = conditions; *condition; condition++) {
        if (!parse_condition(option, *condition, error))
            return false;
    }
    wh_settings.flight_recorder = true;
    wh_settings.requests |= wh_settings.trigger.thresholds.request_ns > 0;
    return true;
}

gboolean wh_settings_parse_most_snapshots(const char *option, const char *value,
                                          gpointer data G_GNUC_UNUSED, GError **error)
{
    return wh_parse_count(option, value, &wh_settings.trigger.most_snapshots, error);
}

gboolean wh_settings_parse_snapshot_gap(const char *option, const char *value,
                                        gpointer data G_GNUC_UNUSED, GError **error)
{
    return wh_parse_duration(option, value, &wh_settings.trigger.gap_s, error);
}

const char *wh_settings_conflict(const struct wh_settings *settings)
{
    if (settings->output && !*settings->output)
        return "-o needs the name of a folder.";
    const struct wh_trigger_plan *trigger = &settings->trigger;
    if ((trigger->most_snapshots || trigger->gap_s > 0) && !wh_trigger_is_wanted(trigger))
        return "--max-snapshots and --snapshot-gap limit a trigger, so add one, such as "
               "--trigger wait=2,deadlock.";
    if (settings->relay_url && settings->output)
        return "with --relay the trace is written on the relay's host, so leave out -o.";
    if (settings->relay_url && settings->html)
        return "with --relay the trace is written on the relay's host, so leave out --html, and "
               "use 'whoheld export --format html' there.";
    if (settings->relay_url && settings->flight_recorder)
        return "a flight recorder keeps its trace in memory, so it cannot have --relay.";
    if (settings->relay_url && settings->max_size)
        return "--max-size cannot delete files on the relay's host, so it cannot have --relay.";
    return NULL;
}
