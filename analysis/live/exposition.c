/*
 * Each subject has a limited number of label sets, which go to whoever comes first and are never
 * given back: a counter that vanished would take its sum down with it.
 */
#include "analysis/live/exposition.h"

#include "analysis/live/metrics.h"

#include <string.h>

enum {
    MOST_LABEL_SETS = 100,
    /* The rest are kept for what makes somebody wait. */
    MOST_QUIET_LABEL_SETS = 30,
};

struct wh_exposition {
    GHashTable *label_sets[WH_METRIC_SUBJECTS];
    GTree *series[WH_METRIC_COUNT]; /* from labels to a double */
};

static int by_text(const void *a, const void *b, void *data G_GNUC_UNUSED)
{
    return strcmp(a, b);
}

struct wh_exposition *wh_exposition_new(void)
{
    struct wh_exposition *exposition = g_new(struct wh_exposition, 1);
    for (int subject = 0; subject < WH_METRIC_SUBJECTS; subject++)
        exposition->label_sets[subject] =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int metric = 0; metric < WH_METRIC_COUNT; metric++)
        exposition->series[metric] = g_tree_new_full(by_text, NULL, g_free, g_free);
    return exposition;
}

void wh_exposition_free(struct wh_exposition *exposition)
{
    for (int subject = 0; subject < WH_METRIC_SUBJECTS; subject++)
        g_hash_table_unref(exposition->label_sets[subject]);
    for (int metric = 0; metric < WH_METRIC_COUNT; metric++)
        g_tree_unref(exposition->series[metric]);
    g_free(exposition);
}

static bool admits(GHashTable *label_sets, const char *labels, bool matters)
{
    if (g_hash_table_size(label_sets) < (matters ? MOST_LABEL_SETS : MOST_QUIET_LABEL_SETS))
        g_hash_table_add(label_sets, g_strdup(labels));
    return g_hash_table_contains(label_sets, labels);
}

static void take_reading(struct wh_exposition *exposition, enum wh_metric metric,
                         const char *labels, double reading)
{
    double *value = g_tree_lookup(exposition->series[metric], labels);
    if (!value)
        g_tree_insert(exposition->series[metric], g_strdup(labels), value = g_new0(double, 1));
    *value = wh_metrics[metric].type == WH_GAUGE_OF_MOST ? MAX(*value, reading) : *value + reading;
}

/* A lock or queue that nobody used has no reading, and nobody in it. */
static void reset_gauges(struct wh_exposition *exposition)
{
    for (int metric = 0; metric < WH_METRIC_COUNT; metric++) {
        const struct wh_metric_row *row = &wh_metrics[metric];
        GTree *series = exposition->series[metric];
        if (row->type == WH_COUNTER)
            continue;
        if (row->subject != WH_OF_LOCK && row->subject != WH_OF_QUEUE)
            g_tree_remove_all(series);
        for (GTreeNode *node = g_tree_node_first(series); node; node = g_tree_node_next(node))
            *(double *)g_tree_node_value(node) = 0;
    }
}

void wh_exposition_update(struct wh_exposition *exposition, const json_t *readings)
{
    reset_gauges(exposition);
    for (size_t i = 0; i < json_array_size(readings); i++) {
        int metric = 0, matters = 0;
        const char *labels = NULL;
        double reading = 0;
        if (json_unpack(json_array_get(readings, i), "[isfb]", &metric, &labels, &reading,
                        &matters))
            continue;
        enum wh_metric_subject subject = wh_metrics[metric].subject;
        g_autofree char *others = admits(exposition->label_sets[subject], labels, matters)
                                      ? NULL
                                      : wh_labels_of_others(subject);
        take_reading(exposition, metric, others ?: labels, reading);
    }
    take_reading(exposition, WH_METRIC_up, "", 1);
    take_reading(exposition, WH_METRIC_last_update_timestamp_seconds, "",
                 (double)g_get_real_time() / G_USEC_PER_SEC);
}

void wh_exposition_go_down(struct wh_exposition *exposition)
{
    for (int metric = 0; metric < WH_METRIC_COUNT; metric++) {
        if (wh_metrics[metric].type != WH_COUNTER && metric != WH_METRIC_estimated &&
            metric != WH_METRIC_last_update_timestamp_seconds)
            g_tree_remove_all(exposition->series[metric]);
    }
    take_reading(exposition, WH_METRIC_up, "", 0);
}

GString *wh_exposition_text(const struct wh_exposition *exposition)
{
    GString *text = g_string_new(NULL);
    for (int metric = 0; metric < WH_METRIC_COUNT; metric++) {
        const struct wh_metric_row *row = &wh_metrics[metric];
        g_string_append_printf(text, "# HELP %s %s\n# TYPE %s %s\n", row->name, row->help,
                               row->name, row->type == WH_COUNTER ? "counter" : "gauge");
        for (GTreeNode *node = g_tree_node_first(exposition->series[metric]); node;
             node = g_tree_node_next(node)) {
            const char *labels = g_tree_node_key(node);
            g_string_append_printf(text, "%s%s%s%s %.13g\n", row->name, *labels ? "{" : "", labels,
                                   *labels ? "}" : "", *(double *)g_tree_node_value(node));
        }
    }
    return text;
}
