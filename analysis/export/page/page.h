/* What the parts of the page's data share. Functions return new references. */
#pragma once

#include "analysis/export/page/rows.h"
#include "analysis/model/each.h"
#include "analysis/output/json.h"
#include "analysis/picture/focus.h"

/* Things that rows name by their place in it. */
struct wh_page_index {
    GHashTable *places;
    json_t *rows;
};

struct wh_page {
    const struct wh_report *report;
    GArray *focuses; /* struct wh_focus */
    /* These follow from the focuses. */
    struct wh_detail detail;
    GPtrArray *timelines; /* one for each process */

    struct wh_page_index texts, actors, resources, functions, frames;
    bool frames_ran_out;
    json_t *merged; /* sentences on what was merged or left out */
};

/* references.c */
void wh_page_open_indexes(struct wh_page *page);
/* Moves them into `data`. */
void wh_page_close_indexes(struct wh_page *page, json_t *data);
/* An index, or -1 for NULL. */
json_int_t wh_page_text(struct wh_page *page, const char *text);
json_int_t wh_page_actor(struct wh_page *page, const struct wh_actor *actor);
json_int_t wh_page_resource(struct wh_page *page, const struct wh_resource *resource);
json_int_t wh_page_function(struct wh_page *page, const struct wh_function *function);
json_int_t wh_page_stack(struct wh_page *page, const struct wh_stack *stack);
/* With the source lines that page/stacks.js shows. Those of the timeline have none. */
json_int_t wh_page_quoted_stack(struct wh_page *page, const struct wh_stack *stack);
/* These are many, so they leave room for the others. */
json_int_t wh_page_sampled_stack(struct wh_page *page, const struct wh_stack *stack);
void wh_page_say_merged(struct wh_page *page, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Takes the focus, and gives its index. */
json_t *wh_page_add_focus(struct wh_page *page, struct wh_focus focus);
/* These add focuses. */
json_t *wh_page_findings(struct wh_page *page);
json_t *wh_page_requests(struct wh_page *page);

json_t *wh_page_parties(struct wh_page *page, const struct wh_parties *parties);
json_t *wh_page_unexplained(struct wh_page *page);
json_t *wh_page_critical_path(struct wh_page *page);
json_t *wh_page_matrices(struct wh_page *page);
json_t *wh_page_resource_table(struct wh_page *page, enum wh_category category);
json_t *wh_page_loop_table(struct wh_page *page);
json_t *wh_page_task_table(struct wh_page *page);

/* These need the timelines. */
json_t *wh_page_focuses(struct wh_page *page);
json_t *wh_page_processes(struct wh_page *page);
json_t *wh_page_flames(struct wh_page *page);

struct wh_holders;
/* Each adds its fields to the `row` of the timeline's process. */
void wh_page_add_actor_lanes(struct wh_page *page, const struct wh_timeline *timeline,
                             struct wh_holders *holders, json_t *row);
void wh_page_add_resource_lanes(struct wh_page *page, const struct wh_timeline *timeline,
                                json_t *row);
json_t *wh_page_mixes(struct wh_page *page, const GArray *mixes);
