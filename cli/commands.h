/* The subcommands, a file each. --help, the man page and completion all come from these. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum wh_operands {
    WH_TAKES_NOTHING,
    WH_TAKES_TRACES, /* one folder or more */
    WH_TAKES_FILES,
    WH_TAKES_PROGRAM,
    WH_TAKES_COMMAND, /* whose first word ends whoheld's options */
};

struct wh_choice {
    const char *name;
    const char *summary; /* or NULL, to be left out of --help */
};

struct wh_command {
    const char *name;
    const char *brief; /* for the list of commands */
    const char *usage; /* what follows the options, as "DIR..."; or NULL */
    enum wh_operands takes;
    const char *summary;
    const char *examples;        /* lines, each indented by two spaces */
    const GOptionEntry *options; /* or NULL */
    /* If an option takes one of a few values, appends them as struct wh_choice. May be NULL. */
    void (*list_choices)(const char *option, GArray *choices);
    /* Gets what is left after the options, ended by NULL, and returns the exit status. */
    int (*main)(char **operands);
};

extern const struct wh_command wh_command_run, wh_command_record, wh_command_dump, wh_command_top,
    wh_command_snapshot, wh_command_report, wh_command_functions, wh_command_requests,
    wh_command_whatif, wh_command_export, wh_command_diff, wh_command_doctor, wh_command_path;

/* Ended by NULL. */
extern const struct wh_command *const wh_commands[];

#define WH_EACH_COMMAND(command) \
    for (const struct wh_command *const *at_ = wh_commands, *(command); ((command) = *at_); at_++)
#define WH_EACH_OPTION(option, command)                                                      \
    for (const GOptionEntry *(option) = (command)->options; (option) && (option)->long_name; \
         (option)++)

/* NULL if there is none. */
const struct wh_command *wh_command_named(const char *name);

/* Of struct wh_choice; empty if the option takes any value, or none. */
GArray *wh_choices_of(const struct wh_command *command, const GOptionEntry *option);

static inline void wh_add_choice(GArray *choices, const char *name, const char *summary)
{
    g_array_append_vals(choices, &(struct wh_choice){name, summary}, 1);
}
