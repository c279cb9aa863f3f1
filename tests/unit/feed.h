/* Plays the part of the tracer: feeds one process's events straight to the model. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/model/each.h"
#include "analysis/model/ledger/builder.h"
#include "analysis/output/output.h"

/* cmocka.h needs these first. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#define MS UINT64_C(1000000)
#define BOOT_NS (1000 * MS) /* the host's clock when a feed starts */

struct feed {
    struct wh_builder *builder;
    struct wh_envelope envelope; /* emitted_ns is the present */
    uint32_t lose;               /* how many of the next events go missing */
    bool fresh;                  /* the next keyframe follows a pause */
};

/* FEED(&feed, usage, .thread = 1, .resource = 2) */
#define FEED(feed, name, ...) \
    feed_event(feed, &(struct wh_event){.type = WH_EVENT_##name, .name = {__VA_ARGS__}})
#define LIST(...)                                                                             \
    {                                                                                         \
        (const uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t) \
    }

/* A new recording, and another process in it. */
struct feed feed_new(const struct wh_analysis_options *options);
struct feed feed_other_process(const struct feed *feed, uint32_t pid);

void feed_event(struct feed *feed, const struct wh_event *event);
/* Begins a keyframe at `at_ms` after BOOT_NS. */
void feed_begin(struct feed *feed, uint64_t at_ms, bool full);
void feed_end(struct feed *feed, enum wh_reason reason);

/* Begins a full keyframe at 0 that defines the process and threads 1, 2... from `names`. */
void feed_start(struct feed *feed, const char *const *names);
/* Totals of a thread that began at BOOT_NS; what `totals` leaves of its life is `blocked`. */
void feed_totals(struct feed *feed, struct wh_thread_totals_event totals);
#define TOTALS(feed, ...) feed_totals(feed, (struct wh_thread_totals_event){__VA_ARGS__})
/* Defines frame `id`, which must be 2 or more, and a function for it. */
void feed_frame(struct feed *feed, uint32_t id, uint32_t caller, const char *file, uint32_t line,
                const char *function);

/* Ends the recording, which must succeed, and runs the rules. */
struct wh_report *feed_report(struct feed *feed);
/* The same, after ending the keyframe under way as the last before an exit. */
struct wh_report *feed_exit(struct feed *feed);
char *report_text(const struct wh_report *report, struct wh_text_options options);

const struct wh_process *first_process(const struct wh_report *report);
const struct wh_thread *thread_named(const struct wh_process *process, const char *name);
const struct wh_resource *resource_labelled(const struct wh_process *process, const char *label);
bool has_notice(const struct wh_report *report, const char *kind);
