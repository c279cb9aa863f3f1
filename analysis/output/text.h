/* What the parts of the text report share. */
#pragma once

#include "analysis/model/crews.h"
#include "analysis/output/output.h"

enum {
    WH_TEXT_WIDTH = 100
};

enum wh_style {
    WH_STYLE_PLAIN,
    WH_STYLE_BOLD,
    WH_STYLE_DIM,
    WH_STYLE_BAD,
    WH_STYLE_WARNING,
    WH_STYLE_GOOD,
};

struct wh_text {
    GString *out;
    struct wh_text_options options;
    bool on_terminal;
};

/* A new string with control characters and invalid UTF-8 escaped. All below do this themselves. */
char *wh_text_escape(const char *raw);
/* The columns that escaped text takes in a terminal. */
int wh_text_width(const char *escaped);
int wh_text_width_at(const char *at); /* of one character */
/* The end of the longest start of `escaped` that fits. */
const char *wh_text_fitting(const char *escaped, int width);
/* Whether it is a space at which a line may end. A number stays on one line with its unit. */
bool wh_text_can_break_at(const char *space, const char *start);
/* A new string: `raw` escaped, with its middle left out if it is wider than `width`. */
char *wh_text_fit(const char *raw, int width);

/* A frame's source line, or NULL. Only on a terminal, where no copy is kept, is it whole. */
const char *wh_text_source(const struct wh_text *text, const struct wh_stack *frame);

/* Appends to the current line. */
void wh_text_put(struct wh_text *text, enum wh_style style, const char *raw);
/* Adds spaces up to a column. Returns the column reached, which may be a later one. */
int wh_text_pad(struct wh_text *text, int to_column);
void wh_text_end_line(struct wh_text *text);
/* Appends and ends the line, wrapping at WH_TEXT_WIDTH; every line starts at `indent` or later. */
void wh_text_wrap(struct wh_text *text, enum wh_style style, int indent, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
/* The same, but shortens what does not fit on the line. */
void wh_text_line(struct wh_text *text, enum wh_style style, int indent, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
/* A blank line, then a title with an optional remark. */
void wh_text_heading(struct wh_text *text, const char *title, const char *remark);
bool wh_text_write(const struct wh_text *text, FILE *stream, GError **error);

/* A new string: the command line, with each path cut down to its last part. */
char *wh_describe_command(const struct wh_process *process);

/* The report's sections. */
void wh_text_notices(struct wh_text *text, const struct wh_recording *recording);
void wh_text_overhead(struct wh_text *text, const struct wh_recording *recording);
void wh_text_process_heading(struct wh_text *text, const struct wh_process *process);
/* Without what is unexplained, or a word if there are none. */
void wh_text_finding_list(struct wh_text *text, const struct wh_report *report);
void wh_text_findings(struct wh_text *text, const struct wh_report *report);
struct wh_finding;
/* One of those; `number` may be 0. */
void wh_text_finding(struct wh_text *text, const struct wh_finding *finding, guint number);
void wh_text_requests(struct wh_text *text, const struct wh_recording *recording);
void wh_text_critical_path(struct wh_text *text, const struct wh_critical_path *path);
void wh_text_timers(struct wh_text *text, const struct wh_recording *recording);
void wh_text_verdicts(struct wh_text *text, const struct wh_process *process);
void wh_text_threads(struct wh_text *text, const struct wh_crews *crews);
void wh_text_loops(struct wh_text *text, const struct wh_process *process);
void wh_text_tasks(struct wh_text *text, const struct wh_crews *crews);
void wh_text_locks(struct wh_text *text, const struct wh_process *process);
void wh_text_queues(struct wh_text *text, const struct wh_process *process);
void wh_text_blockages(struct wh_text *text, const struct wh_crews *crews);
