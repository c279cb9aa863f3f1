/* The terminal, through ncurses. There is one, so it has no handle. */
#pragma once

#include "cli/top/view.h"

enum wh_wish {
    WH_WISH_NOTHING,
    WH_WISH_TO_SAVE,
    WH_WISH_TO_QUIT,
};

/* Whether stdin and stdout are a terminal that can be drawn on. */
bool wh_screen_is_at_hand(void);

/* Until it is closed, what goes to stderr is held back. A crash restores the terminal too. */
bool wh_screen_open(void);
void wh_screen_close(void);

void wh_screen_draw(struct wh_view *view);

/* Applies the keys that have been pressed, up to one that the view cannot answer. */
enum wh_wish wh_screen_read_keys(struct wh_view *view);

/* After SIGWINCH or SIGCONT. */
void wh_screen_renew(void);

/* After SIGTSTP, which is blocked: gives the terminal back, and stops until continued. */
void wh_screen_suspend(void);
