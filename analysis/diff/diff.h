/* Two reports compared. Both are read as JSON, so a trace and its saved report are the same. */
#pragma once

#include "analysis/output/output.h"

#include <jansson.h>

enum {
    WH_MOST_FIGURES = 10,
    WH_MATCH_KEYS = 4,
};

enum wh_figure_kind {
    WH_FIGURE_TIME,
    WH_FIGURE_COST, /* a time whose growth is a regression */
    WH_FIGURE_COUNT,
    WH_FIGURE_CALL_TIME, /* of one call, so it does not add up */
    WH_FIGURE_CALL_COST,
};

struct wh_figure {
    const char *name; /* in the diff's JSON, and in the report's unless it is a `state` */
    const char *title;
    enum wh_figure_kind kind;
    const char *state; /* its member of `time_ns` */
};

/* What one report says under one name and site, summed over threads and processes. */
struct wh_entry {
    char *name, *kind, *site;  /* the last two may be NULL */
    char *keys[WH_MATCH_KEYS]; /* from the surest way to find its partner to the loosest; or NULL */
    int64_t order;             /* among entries with one key */
    bool in_pool;              /* work moves among these by chance */
    bool always_bad;           /* its presence is a regression, whatever it cost */
    uint32_t rows;
    int64_t values[WH_MOST_FIGURES]; /* negative if unknown */
};

struct wh_side {
    const char *path;
    json_t *report;
    uint64_t duration_ns;
    bool partial;
};

struct wh_section {
    const char *name, *title;
    const char *source; /* the report's array */
    void (*identify)(const json_t *row, struct wh_entry *entry);
    void (*complete)(GPtrArray *entries, const struct wh_side *side); /* may be NULL */
    bool new_can_regress; /* elsewhere a new entry may be an old one renamed */
    bool always_shown;
    struct wh_figure figures[WH_MOST_FIGURES + 1];
};

/* Ends with one that has no name. */
extern const struct wh_section wh_sections[];

struct wh_change {
    int64_t before, after; /* 0 where the entry is absent; negative if unknown */
    double percent;        /* NAN if unknown, INFINITY from nothing */
    bool notable;          /* more than noise */
    bool regressed;
};

struct wh_pair {
    const struct wh_entry *before, *after; /* one may be NULL */
    struct wh_change changes[WH_MOST_FIGURES];
    int64_t largest_ns;
    bool notable, regressed;
};

struct wh_comparison {
    const struct wh_section *section;
    GPtrArray *before, *after; /* struct wh_entry */
    GArray *pairs;             /* struct wh_pair, regressions first, then the largest change */
};

struct wh_diff_options {
    double threshold_percent; /* negative for none */
    int64_t noise_ns;         /* negative to choose it from the recordings' length */
};

struct wh_diff {
    struct wh_side before, after;
    struct wh_diff_options options;
    GArray *comparisons; /* struct wh_comparison */
    uint32_t regressions;
};

/* Each path is a trace's folder, or a file that `report --json` wrote. */
struct wh_diff *wh_diff_new(const char *before, const char *after, struct wh_diff_options options,
                            GError **error);
void wh_diff_free(struct wh_diff *diff);

typedef struct wh_diff wh_diff;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wh_diff, wh_diff_free)

bool wh_write_diff_text(const struct wh_diff *diff, const struct wh_text_options *options,
                        FILE *stream, GError **error);
bool wh_write_diff_json(const struct wh_diff *diff, FILE *stream, GError **error);

/* side.c */
bool wh_side_load(struct wh_side *side, const char *path, GError **error);
int64_t wh_whole_number(const json_t *value); /* which may be spelled 1.0; negative if unknown */
/* entries.c */
GPtrArray *wh_entries_of(const struct wh_section *section, const struct wh_side *side);
/* match.c: fills `pairs`, but not their changes. */
void wh_match_entries(struct wh_comparison *comparison);
