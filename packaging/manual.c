/* Fills in the man page's template from the commands' own tables. It runs during the build. */
#include "cli/commands.h"

#include <stdio.h>
#include <stdlib.h>

static void append_escaped(GString *page, const char *text)
{
    for (; *text; text++) {
        if (*text == '.' && page->str[page->len - 1] == '\n')
            g_string_append(page, "\\&"); /* or it would be a request */
        const char *escape = *text == '-'    ? "\\-"
                             : *text == '\\' ? "\\e"
                             : *text == '\'' ? "\\(aq"
                                             : NULL;
        g_string_append_len(page, escape ?: text, escape ? -1 : 1);
    }
}

/* Appends `markup` with `text` in place of its %s; or nothing, if there is no text. */
static void append(GString *page, const char *markup, const char *text)
{
    if (!text)
        return;
    g_auto(GStrv) around = g_strsplit(markup, "%s", 2);
    g_string_append(page, around[0]);
    append_escaped(page, text);
    g_string_append(page, around[1]);
}

static void append_usage(GString *page, const struct wh_command *command)
{
    append(page, "\\fBwhoheld %s\\fR", command->name);
    append(page, " [%s]", command->options ? "OPTION..." : NULL);
    append(page, " %s", command->usage);
    g_string_append_c(page, '\n');
}

static void append_option(GString *page, const struct wh_command *command,
                          const GOptionEntry *option)
{
    g_string_append(page, ".TP\n");
    if (option->short_name)
        g_string_append_printf(page, "\\fB\\-%c\\fR, ", option->short_name);
    append(page, "\\fB\\-\\-%s\\fR", option->long_name);
    append(page, " \\fI%s\\fR", option->arg_description);
    append(page, "\n%s.\n", option->description);

    g_autoptr(GArray) choices = wh_choices_of(command, option);
    const struct wh_choice *choice = (const void *)choices->data;
    if (!choice->summary)
        return;
    g_string_append(page, ".RS\n");
    for (; choice->name; choice++) {
        append(page, ".TP 12\n.B %s\n", choice->name);
        append(page, "%s.\n", choice->summary);
    }
    g_string_append(page, ".RE\n");
}

static void append_command(GString *page, const struct wh_command *command)
{
    append(page, ".SS whoheld %s\n", command->name);
    append_usage(page, command);
    append(page, ".PP\n%s\n", command->summary);
    WH_EACH_OPTION (option, command)
        append_option(page, command, option);
    append(page, ".PP\nExamples:\n.PP\n.EX\n%s.EE\n", command->examples);
}

static bool write_page(const char *template, const char *output, GError **error)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents(template, &text, NULL, error))
        return false;
    g_autoptr(GString) synopsis = g_string_new(NULL);
    g_autoptr(GString) commands = g_string_new(NULL);
    WH_EACH_COMMAND (command) {
        append_usage(synopsis, command);
        append_command(commands, command);
    }
    g_autoptr(GString) page = g_string_new(text);
    g_string_replace(page, "@VERSION@", WHOHELD_VERSION, 0);
    g_string_replace(page, "@SYNOPSIS@\n", synopsis->str, 0);
    g_string_replace(page, "@COMMANDS@\n", commands->str, 0);
    return g_file_set_contents(output, page->str, -1, error);
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    if (argc == 3 && write_page(argv[1], argv[2], &error))
        return EXIT_SUCCESS;
    fprintf(stderr, "whoheld-manual: %s\n", error ? error->message : "give TEMPLATE and OUTPUT");
    return EXIT_FAILURE;
}
