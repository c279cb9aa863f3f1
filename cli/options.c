#include "cli/options.h"

#include "cli/message.h"

#include <stdio.h>

/* GLib's help has an ellipsis character, which it would print as "?" in the C locale. */
static void print_help(const char *help)
{
    g_autoptr(GString) text = g_string_new(help);
    g_string_replace(text, "\u2026", "...", 0);
    fputs(text->str, stdout);
}

/* The end of --help. */
static char *describe(const struct wh_command *command)
{
    GString *text = g_string_new(NULL);
    WH_EACH_OPTION (option, command) {
        g_autoptr(GArray) choices = wh_choices_of(command, option);
        const struct wh_choice *choice = (const void *)choices->data;
        if (!choice->summary)
            continue;
        g_string_append_printf(text, "%s is one of:\n", option->arg_description);
        for (; choice->name; choice++)
            g_string_append_printf(text, "  %-11s %s\n", choice->name, choice->summary);
        g_string_append_c(text, '\n');
    }
    g_string_append_printf(text, "Examples:\n%s", command->examples);
    return g_string_free(text, false);
}

/* GLib keeps a "--" that is followed by something like an option. */
static void drop_separator(const struct wh_command *command, char **operands)
{
    for (char **at = operands; *at; at++) {
        if (g_str_equal(*at, "--")) {
            for (; *at; at++)
                at[0] = at[1];
            return;
        }
        if (command->takes == WH_TAKES_COMMAND)
            return;
    }
}

char **wh_parse_options(const struct wh_command *command, int argc, char **argv)
{
    g_autoptr(GOptionContext) context = g_option_context_new(command->usage);
    g_autofree char *description = describe(command);
    g_option_context_set_summary(context, command->summary);
    g_option_context_set_description(context, description);
    g_option_context_set_strict_posix(context, command->takes == WH_TAKES_COMMAND);
    if (command->options)
        g_option_context_add_main_entries(context, command->options, NULL);

    g_set_print_handler(print_help);
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse(context, &argc, &argv, &error)) {
        wh_usage_error("%s", error->message);
        return NULL;
    }
    argv[argc] = NULL;
    char **operands = argv + 1;
    drop_separator(command, operands);
    if (command->takes == WH_TAKES_TRACES && !*operands) {
        wh_usage_error("name a trace's folder. 'whoheld run -o DIR python app.py' records one.");
        return NULL;
    }
    return operands;
}
