/* What all subcommands share in reading their arguments and answering the user. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct wh_command_help {
    const char *operands; /* "DIR..." */
    const char *summary;
    const char *examples; /* lines, each indented by two spaces */
    const GOptionEntry *options;
    bool options_come_first; /* the first operand ends the options, as for a command to run */
};

/* Leaves argv[0], the operands and NULL. Exits after --help; says what is wrong and returns false.
 */
bool wh_parse_options(const struct wh_command_help *help, int *argc, char ***argv);

/* A copy that is safe on a terminal: only newlines are left of its control characters. */
char *wh_printable(const char *text);

/* Prints "whoheld: MESSAGE" on stderr, with control characters and invalid UTF-8 escaped. */
void wh_say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Says its message, and returns `status`. */
int wh_say_error(const GError *error, int status);

/* As wh_say, with a pointer to --help. Returns WH_EXIT_USAGE. */
int wh_usage_error(const char *format, ...) G_GNUC_PRINTF(1, 2);
