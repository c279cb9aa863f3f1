#include "cli/commands.h"
#include "cli/message.h"
#include "cli/process/preload.h"

#include <stdio.h>
#include <stdlib.h>

static gboolean wants_consumerd;

static int path_main(char **operands)
{
    if (operands[0])
        return wh_usage_error("'%s' is not an option.", operands[0]);
    g_autoptr(GError) error = NULL;
    g_autofree char *path =
        wh_preload_path(wants_consumerd ? WH_CONSUMERD_FILE : WH_PRELOAD_FILE, &error);
    if (!path)
        return wh_say_error(error, EXIT_FAILURE);
    return puts(path) >= 0 && fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct wh_command wh_command_path = {
    .name = "path",
    .brief = "Print the path of the library to preload",
    .takes = WH_TAKES_NOTHING,
    .summary = "Prints the path of the tracer, for LD_PRELOAD. That variable cannot hold a space\n"
               "or a colon, so for a folder that has one it prints a path through a link.",
    .examples = "  whoheld path\n"
                "  LD_PRELOAD=$(whoheld path) python app.py\n",
    .options =
        (const GOptionEntry[]){
            {"consumerd", 0, 0, G_OPTION_ARG_NONE, &wants_consumerd,
             "Print that of the fix for LTTng's daemon before 2.13.11", NULL},
            {0},
        },
    .main = path_main,
};
