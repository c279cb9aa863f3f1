/* Two reports compared. Both are read as JSON, so a trace and its saved report are the same. */
#pragma once

#include "analysis/output/output.h"

#include <jansson.h>

enum {
    WH_MOST_FIGURES = 10,
    WH_MATCH_KEYS = 4,
    WH_DEVIATIONS = 3, /* how many of them a change must exceed to be more than chance */
};

/* These differ in how they add up, and in what a busy machine does to them. */
enum wh_figure_kind {
    WH_FIGURE_TIME,
    WH_FIGURE_CPU,
    WH_FIGURE_WAIT,
    WH_FIGURE_COUNT,
    WH_FIGURE_CALLS, /* a count whose fall is the regression: the work was not done */
    WH_FIGURE_MEDIAN,
    WH_FIGURE_P99,
};

struct wh_figure {
    const char *name; /* in the diff's JSON, and in the report's unless it is a `state` */
    const char *title;
    enum wh_figure_kind kind;
    bool is_cost;      /* the gate watches it, unless the user chooses figures */
    const char *state; /* its member of `time_ns` */
};

static inline bool wh_is_count(const struct wh_figure *figure)
{
    return figure->kind == WH_FIGURE_COUNT || figure->kind == WH_FIGURE_CALLS;
}

static inline bool wh_is_quantile(const struct wh_figure *figure)
{
    return figure->kind == WH_FIGURE_MEDIAN || figure->kind == WH_FIGURE_P99;
}

static inline bool wh_is_gil_wait(const struct wh_figure *figure)
{
    return g_strcmp0(figure->state, "gil_wait") == 0;
}

struct wh_value {
    int64_t amount;      /* negative if unknown */
    double below, above; /* how far off chance may have put it */
};

/* What one side says under one name and site, summed over threads and processes. */
struct wh_item {
    char *name, *kind, *site;  /* the last two may be NULL */
    char *resource;            /* the name of a finding's, or NULL */
    char *keys[WH_MATCH_KEYS]; /* from the surest way to find its partner to the loosest; or NULL */
    int64_t order;             /* among items with one key */
    bool in_crew;              /* work moves among these by chance */
    bool always_bad;           /* its presence is a regression, whatever it cost */
    uint32_t rows;
    struct wh_value values[WH_MOST_FIGURES];
};

/* One or more recordings of the same program. Its figures are their medians. */
struct wh_side {
    const char *const *paths;
    json_t *reports;
    const char *partial_path; /* the first that is partial, or NULL */
    bool estimated;           /* one of them was sampled from outside */
    int64_t duration_ns, cpu_ns;
    int64_t pace_ns;      /* the tracer's own CPU time in a second of a process's life */
    int64_t core_wait_ns; /* as far as the program did not crowd the cores itself */
};

struct wh_section {
    const char *name, *title;
    const char *source; /* the report's array */
    void (*identify)(const json_t *row, struct wh_item *item);
    void (*complete)(GPtrArray *items, const json_t *report); /* may be NULL */
    bool new_can_regress; /* elsewhere a new item may be an old one renamed */
    bool always_shown;
    struct wh_figure figures[WH_MOST_FIGURES + 1];
};

enum wh_section_index {
    WH_SECTION_TOTALS,
    WH_SECTION_FINDINGS,
    WH_SECTION_TIMED,
    WH_SECTION_SPANS,
    WH_SECTION_THREADS,
    WH_SECTION_LOCKS,
    WH_SECTION_QUEUES,
    WH_SECTIONS,
};

extern const struct wh_section wh_sections[WH_SECTIONS];

struct wh_change {
    int64_t before, after; /* 0 where the item is absent; negative if unknown */
    double percent;        /* NAN if unknown, INFINITY from nothing */
    double chance;         /* the change that the recordings' own scatter accounts for */
    double machine;        /* how much worse a busier machine may have made `after` */
    bool notable;          /* large enough to list */
    bool worsened;         /* beyond the threshold, and beyond all noise */
    bool doubtful;         /* watched, and beyond the threshold, but within noise */
    bool regressed;
    char *reason; /* why it regressed, or NULL */
};

struct wh_pair {
    const struct wh_item *before, *after; /* one may be NULL */
    struct wh_change changes[WH_MOST_FIGURES];
    int64_t largest_ns;
    bool notable, regressed, accepted;
};

struct wh_comparison {
    const struct wh_section *section;
    GPtrArray *before, *after; /* struct wh_item */
    GArray *pairs;             /* struct wh_pair, regressions first, then the largest change */
};

/* Some figures of some rows. */
struct wh_selector {
    char *text;                    /* as the user wrote it */
    unsigned figures[WH_SECTIONS]; /* a bit for each */
    char *name;                    /* a pattern for rows, or NULL for all */
    int64_t budget;                /* the most that is allowed; for a budget only */
};

struct wh_diff_options {
    double threshold_percent; /* negative for none */
    int64_t noise_ns;         /* negative to take it from the recordings */
    GArray *gates, *budgets;  /* struct wh_selector; NULL for none */
    char **accepted;          /* patterns for findings; NULL for none */
};

struct wh_diff {
    struct wh_side before, after;
    struct wh_diff_options options;
    int64_t least_noise_ns;
    struct wh_comparison comparisons[WH_SECTIONS];
    uint32_t regressions, doubtful;
};

/* Each path of these NULL-terminated lists is a trace's folder, or a saved `report --json`. */
struct wh_diff *wh_diff_new(const char *const *before, const char *const *after,
                            struct wh_diff_options options, GError **error);
void wh_diff_free(struct wh_diff *diff);

typedef struct wh_diff wh_diff;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wh_diff, wh_diff_free)

bool wh_write_diff_text(const struct wh_diff *diff, const struct wh_text_options *options,
                        FILE *stream, GError **error);
bool wh_write_diff_json(const struct wh_diff *diff, FILE *stream, GError **error);

/* selector.c */
/* Adds "SECTION.FIGURE:NAME", of which only one of the first two is needed. */
bool wh_selector_add(GArray **selectors, const char *text, GError **error);
/* The same, followed by "=AMOUNT". */
bool wh_selector_add_budget(GArray **selectors, const char *text, GError **error);
bool wh_selector_covers(const struct wh_selector *selector, const struct wh_section *section,
                        const struct wh_pair *pair, int figure);
bool wh_pair_matches(const struct wh_pair *pair, const char *pattern);

/* side.c */
bool wh_side_load(struct wh_side *side, const char *const *paths, GError **error);
int64_t wh_whole_number(const json_t *value); /* which may be spelled 1.0; negative if unknown */

/* items.c */
GPtrArray *wh_items_of(const struct wh_section *section, const json_t *report);
void wh_item_free(void *item);
struct wh_value wh_value_in(const json_t *row, const struct wh_figure *figure);
/* What is absent took no time, but its calls have no median. */
struct wh_value wh_value_of(const struct wh_item *item, const struct wh_section *section,
                            int figure);
/* A new string, such as "cache_lock (app.py:12)". */
char *wh_item_label(const struct wh_item *item);

/* repeats.c */
GPtrArray *wh_items_of_side(const struct wh_section *section, const struct wh_side *side);
double wh_median(GArray *numbers); /* of doubles, which it sorts */

/* match.c: fills `pairs`, but not their changes. */
void wh_match_items(struct wh_comparison *comparison);

/* noise.c */
/* A change of up to this is noise in any recording. */
int64_t wh_least_noise(const struct wh_diff *diff, const struct wh_figure *figure);
/* Fills `chance` and `machine`. */
void wh_measure_noise(const struct wh_diff *diff, const struct wh_section *section,
                      struct wh_pair *pair, int figure);

/* gate.c: marks and counts the regressions. Fails if a selector names what is not there. */
bool wh_apply_gate(struct wh_diff *diff, GError **error);
