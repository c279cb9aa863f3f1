/* A thread of its own draws the line, so that a stage which cannot tell its share still moves. */
#include "analysis/progress.h"

#include <glib.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define ERASE "\r\033[K"

enum {
    LONG_WORK_US = 500000,
    REDRAW_US = 100000,
};

static const int ending_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};

static GThread *drawer; /* or NULL */
static gint64 began_us;
static atomic_bool is_drawn, is_over;

static GMutex mutex; /* guards the rest */
static GCond ended;
static const char *stage;
static int percent; /* or -1 */

/* A job in the background must not write over the shell's prompt. */
static bool is_in_foreground(void)
{
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return foreground <= 0 || foreground == getpgrp();
}

static void put(const char *text)
{
    if (is_in_foreground() && write(STDERR_FILENO, text, strlen(text)) < 0)
        is_over = true;
}

static void draw(void)
{
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "\rwhoheld: %s", stage);
    if (percent >= 0)
        g_string_append_printf(line, ", %d%%", percent);
    g_string_append_printf(line, " (%d s)",
                           (int)((g_get_monotonic_time() - began_us) / G_USEC_PER_SEC));
    /* A line that wrapped could not be erased. */
    struct winsize size;
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col)
        g_string_truncate(line, size.ws_col);
    is_drawn = true;
    put(g_string_append(line, "\033[K")->str);
}

static void erase(void)
{
    if (atomic_exchange(&is_drawn, false))
        put(ERASE);
}

static void *keep_drawing(void *unused G_GNUC_UNUSED)
{
    g_mutex_lock(&mutex);
    for (gint64 due_us = began_us + LONG_WORK_US; !is_over;) {
        if (g_cond_wait_until(&ended, &mutex, due_us) || is_over)
            continue;
        draw();
        due_us = g_get_monotonic_time() + REDRAW_US;
    }
    g_mutex_unlock(&mutex);
    return NULL;
}

static void erase_and_die(int number)
{
    is_over = true;
    erase();
    signal(number, SIG_DFL);
    raise(number);
}

/* A signal that the command handles or ignores is left alone. */
static void replace_handlers(sighandler_t old, sighandler_t new)
{
    for (size_t i = 0; i < G_N_ELEMENTS(ending_signals); i++) {
        struct sigaction action;
        if (sigaction(ending_signals[i], NULL, &action) == 0 && action.sa_handler == old)
            signal(ending_signals[i], new);
    }
}

void wh_progress_begin(void)
{
    if (drawer || !isatty(STDERR_FILENO) || g_strcmp0(g_getenv("TERM"), "dumb") == 0)
        return;
    began_us = g_get_monotonic_time();
    is_over = false;
    wh_progress_show("opening the trace", 0, 0);
    replace_handlers(SIG_DFL, erase_and_die);
    /* Signals are for the command's own thread. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    drawer = g_thread_try_new("progress", keep_drawing, NULL, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void wh_progress_show(const char *doing, uint64_t done, uint64_t all)
{
    g_mutex_lock(&mutex);
    stage = doing;
    percent = all ? (int)(100 * MIN(done, all) / all) : -1;
    g_mutex_unlock(&mutex);
}

void wh_progress_end(void)
{
    if (!drawer)
        return;
    g_mutex_lock(&mutex);
    is_over = true;
    g_cond_signal(&ended);
    g_mutex_unlock(&mutex);
    g_thread_join(g_steal_pointer(&drawer));
    erase();
    replace_handlers(erase_and_die, SIG_DFL);
}
