#include "cli/message.h"

#include "analysis/output/text.h"
#include "analysis/progress.h"

#include <stdio.h>

char *wh_printable(const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    for (char **line = lines; *line; line++) {
        g_autofree char *raw = *line;
        *line = wh_text_escape(raw);
    }
    return g_strjoinv("\n", lines);
}

G_GNUC_PRINTF(1, 0) static void say(const char *format, va_list arguments)
{
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    g_autofree char *safe = wh_printable(message);
    wh_progress_end();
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
