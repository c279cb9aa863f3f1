/* The options that `run`, `record`, `snapshot` and `top` share. */
#pragma once

#include "cli/recording/trigger.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct wh_settings {
    char *output;    /* or NULL */
    char *html;      /* or NULL */
    char *relay_url; /* or NULL */
    int pid;         /* or 0 */
    uint64_t max_size;
    gboolean flight_recorder, verbatim, requests, outside;
    double seconds; /* 0 for no limit */
    /* For `record`: a socket to say when it is under way, in place of any report; or 0. */
    int starter;
    struct wh_trigger_plan trigger;
    bool is_for_top; /* it is kept in memory, and nothing is written out */
};

/* Filled in as the entries below are parsed: GOption gives a callback no data of its own. */
extern struct wh_settings wh_settings;

gboolean wh_settings_parse_seconds(const char *option, const char *value, gpointer data,
                                   GError **error);
gboolean wh_settings_parse_pid(const char *option, const char *value, gpointer data,
                               GError **error);
gboolean wh_settings_parse_size(const char *option, const char *value, gpointer data,
                                GError **error);
gboolean wh_settings_parse_relay(const char *option, const char *value, gpointer data,
                                 GError **error);
gboolean wh_settings_parse_trigger(const char *option, const char *value, gpointer data,
                                   GError **error);
gboolean wh_settings_parse_most_snapshots(const char *option, const char *value, gpointer data,
                                          GError **error);
gboolean wh_settings_parse_snapshot_gap(const char *option, const char *value, gpointer data,
                                        GError **error);

/* For the value of any option. Each takes only what is above 0. */
bool wh_parse_duration(const char *option, const char *value, double *seconds, GError **error);
bool wh_parse_count(const char *option, const char *value, unsigned *count, GError **error);

/* What is wrong with the combination, or NULL. */
const char *wh_settings_conflict(const struct wh_settings *settings);

// clang-format off
#define WH_OUTPUT_OPTION \
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &wh_settings.output, \
     "Write the trace here (default: a new folder in $TMPDIR)", "DIR"}

#define WH_PID_OPTION(help) \
    {"pid", 0, 0, G_OPTION_ARG_CALLBACK, wh_settings_parse_pid, help, "PID"}

#define WH_SECONDS_OPTION(name, help) \
    {name, 0, 0, G_OPTION_ARG_CALLBACK, wh_settings_parse_seconds, help, "SECONDS"}

#define WH_OUTSIDE_OPTION \
    {"outside", 0, 0, G_OPTION_ARG_NONE, &wh_settings.outside, \
     "Sample from outside, even if the process has the preload", NULL}

#define WH_REQUESTS_OPTION \
    {"requests", 0, 0, G_OPTION_ARG_NONE, &wh_settings.requests, \
     "Follow each request, for 'whoheld requests'", NULL}

#define WH_LONG_RECORDING_OPTIONS \
    {"flight-recorder", 0, 0, G_OPTION_ARG_NONE, &wh_settings.flight_recorder, \
     "Keep the last seconds in memory, for 'whoheld snapshot'", NULL}, \
    {"trigger", 0, 0, G_OPTION_ARG_CALLBACK, wh_settings_parse_trigger, \
     "Take a snapshot at wait=SECONDS, request=SECONDS, lag=SECONDS or deadlock", "WHEN,..."}, \
    {"max-snapshots", 0, 0, G_OPTION_ARG_CALLBACK, wh_settings_parse_most_snapshots, \
     "Let the trigger take at most N (default: 10)", "N"}, \
    {"snapshot-gap", 0, 0, G_OPTION_ARG_CALLBACK, wh_settings_parse_snapshot_gap, \
     "Let it take them at least this far apart (default: 60)", "SECONDS"}, \
    {"max-size", 0, 0, G_OPTION_ARG_CALLBACK, wh_settings_parse_size, \
     "Keep only the newest SIZE of the trace, such as 500M", "SIZE"}, \
    {"relay", 0, 0, G_OPTION_ARG_CALLBACK, wh_settings_parse_relay, \
     "Stream the trace to lttng-relayd", "HOST[:PORT:PORT]"}
// clang-format on
