/* The board that is shown, and what the user has made of it: its order, and the chosen row. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

enum {
    WH_SECTIONS = 5
};

struct wh_pane {
    GPtrArray *rows; /* json_t of the board, in order */
    int sort;        /* the column; -1 for the section's own */
    bool is_reversed;
    int chosen;
    char *chosen_key; /* NULL until the user moves, and the choice stays at the top */
    int scroll;       /* the first line that is shown */
};

struct wh_view {
    pid_t pid;
    json_t *board, *newest;         /* they differ during a pause; NULL before the first */
    gint64 board_time, newest_time; /* as from g_get_real_time */
    bool is_paused;
    char *alert;   /* why the board is old or missing, or NULL */
    char *message; /* the answer to the last key, or NULL */

    struct wh_pane panes[WH_SECTIONS];
    int focus;

    json_t *details; /* the lines that are open in place of the board, or NULL */
    char *details_key;
    int details_scroll;
};

void wh_view_init(struct wh_view *view, pid_t pid);
void wh_view_clear(struct wh_view *view);

void wh_view_take(struct wh_view *view, json_t *board);

/* Each takes its text, which may be NULL. */
void wh_view_alert(struct wh_view *view, char *text);
void wh_view_tell(struct wh_view *view, char *text);

const json_t *wh_view_section(const struct wh_view *view, int index);
int wh_view_sort_column(const struct wh_view *view, int index);

/* What the keys do. */
void wh_view_move(struct wh_view *view, int rows);
void wh_view_turn_to_section(struct wh_view *view, int step);
void wh_view_sort_by_next(struct wh_view *view, int step);
void wh_view_reverse(struct wh_view *view);
void wh_view_toggle_pause(struct wh_view *view);
void wh_view_open(struct wh_view *view);
/* Opens these lines, which a NULL ends. */
void wh_view_open_text(struct wh_view *view, const char *const *lines);
void wh_view_close(struct wh_view *view);
