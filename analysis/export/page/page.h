/* The data of the HTML page, which page/types.d.ts describes. Functions return new references. */
#pragma once

#include "analysis/model/each.h"
#include "analysis/output/json.h"
#include "analysis/picture/timeline.h"

/* Things that rows name by their place in it. */
struct wh_page_index {
    GHashTable *places;
    json_t *rows;
};

struct wh_page {
    const struct wh_report *report;
    struct wh_detail detail;
    struct wh_page_index texts, threads, resources, functions, frames;
    bool frames_ran_out;
    json_t *merged; /* sentences on what was merged or left out */
};

/* The files of page/, which the build embeds. */
extern const char wh_page_html[], wh_page_style[], wh_page_script[];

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
/* With the source lines that page/stacks.js shows. Only the stacks of findings have them. */
json_int_t wh_page_quoted_stack(struct wh_page *page, const struct wh_stack *stack);
/* These are many, so they leave room for the others. */
json_int_t wh_page_sampled_stack(struct wh_page *page, const struct wh_stack *stack);
void wh_page_say_merged(struct wh_page *page, const char *format, ...) G_GNUC_PRINTF(2, 3);

json_t *wh_page_numbers(const json_int_t *numbers, size_t count);
/* An array of its integer arguments. */
#define WH_ROW(...)                                    \
    wh_page_numbers((const json_int_t[]){__VA_ARGS__}, \
                    sizeof((const json_int_t[]){__VA_ARGS__}) / sizeof(json_int_t))
#define WH_EACH_STATE_OF(times) \
    (times)[0], (times)[1], (times)[2], (times)[3], (times)[4], (times)[5], (times)[6]
G_STATIC_ASSERT(WH_STATES == 7);

void wh_page_add_lanes(struct wh_page *page, const struct wh_timeline *timeline, json_t *row);
json_t *wh_page_findings(struct wh_page *page);
json_t *wh_page_unexplained(struct wh_page *page);
/* The waits that make the incidents of the findings in the timeline's process. */
json_t *wh_page_marks(struct wh_page *page, const struct wh_timeline *timeline);
json_t *wh_page_processes(struct wh_page *page);
json_t *wh_page_resource_table(struct wh_page *page, enum wh_category category);
json_t *wh_page_loop_table(struct wh_page *page);
json_t *wh_page_task_table(struct wh_page *page);
json_t *wh_page_flames(struct wh_page *page);
