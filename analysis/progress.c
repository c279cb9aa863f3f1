#include "analysis/progress.h"

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

enum {
    LONG_TRACE_EVENTS = 200000
};

static uint64_t events;
static const char *shown; /* or NULL */
static int shown_percent;

void wh_progress_count_event(void)
{
    events++;
}

/* A job in the background must not write over the shell's prompt. */
static bool has_terminal(void)
{
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return isatty(STDERR_FILENO) && (foreground <= 0 || foreground == getpgrp()) &&
           g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

void wh_progress_show(const char *doing, uint64_t done, uint64_t all)
{
    int percent = all ? (int)(100 * MIN(done, all) / all) : -1;
    if (events < LONG_TRACE_EVENTS || (doing == shown && percent == shown_percent))
        return;
    shown = doing;
    shown_percent = percent;
    if (has_terminal() && all)
        fprintf(stderr, "\rwhoheld: %s, %d%%\033[K", doing, percent);
    else if (has_terminal())
        fprintf(stderr, "\rwhoheld: %s\033[K", doing);
}

void wh_progress_clear(void)
{
    if (shown && has_terminal())
        fputs("\r\033[K", stderr);
    shown = NULL;
}
