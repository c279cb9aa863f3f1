/* What the command says on stderr. */
#pragma once

#include <glib.h>

enum {
    WH_EXIT_USAGE = 2,
};

/* A copy that is safe on a terminal: only newlines are left of its control characters. */
char *wh_printable(const char *text);

/* Prints "whoheld: MESSAGE" on stderr, with control characters and invalid UTF-8 escaped. */
void wh_say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Says its message, and returns `status`. */
int wh_say_error(const GError *error, int status);

/* As wh_say, with a pointer to --help. Returns WH_EXIT_USAGE. */
int wh_usage_error(const char *format, ...) G_GNUC_PRINTF(1, 2);
