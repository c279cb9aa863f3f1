#include "cli/options.h"

#include "cli/commands.h"

#include <stdio.h>
#include <string.h>

bool wh_parse_options(const struct wh_command_help *help, int *argc, char ***argv)
{
    g_autoptr(GOptionContext) context = g_option_context_new(help->operands);
    g_autofree char *examples = g_strconcat("Examples:\n", help->examples, NULL);
    g_option_context_set_summary(context, help->summary);
    g_option_context_set_description(context, examples);
    g_option_context_set_strict_posix(context, help->options_come_first);
    if (help->options)
        g_option_context_add_main_entries(context, help->options, NULL);

    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse(context, argc, argv, &error)) {
        wh_usage_error("%s", error->message);
        return false;
    }
    (*argv)[*argc] = NULL;
    /* GLib keeps a "--" that is followed by something like an option. */
    char **arguments = *argv;
    for (int i = 1; i < *argc; i++) {
        if (strcmp(arguments[i], "--") == 0) {
            for (int j = i; j < *argc; j++)
                arguments[j] = arguments[j + 1];
            --*argc;
            break;
        }
        if (help->options_come_first)
            break;
    }
    return true;
}

char *wh_printable(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *safe = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (g_unichar_iscntrl(character) && character != '\n')
            g_string_append_printf(safe, "\\x%02x", character);
        else
            g_string_append_unichar(safe, character);
    }
    return g_string_free(safe, false);
}

G_GNUC_PRINTF(1, 0) static void say(const char *format, va_list arguments)
{
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    g_autofree char *safe = wh_printable(message);
    fprintf(stderr, "whoheld: %s\n", safe);
}

void wh_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
}

int wh_say_error(const GError *error, int status)
{
    wh_say("%s", error->message);
    return status;
}

int wh_usage_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
    fprintf(stderr, "See '%s --help'.\n", g_get_prgname());
    return WH_EXIT_USAGE;
}
