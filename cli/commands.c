#include "cli/commands.h"

const struct wh_command *const wh_commands[] = {
    &wh_command_run,       &wh_command_record,
    &wh_command_dump,      &wh_command_top,
    &wh_command_snapshot,  &wh_command_report,
    &wh_command_functions, &wh_command_requests,
    &wh_command_whatif,    &wh_command_export,
    &wh_command_diff,      &wh_command_doctor,
    &wh_command_path,      NULL,
};

const struct wh_command *wh_command_named(const char *name)
{
    WH_EACH_COMMAND (command)
        if (g_str_equal(command->name, name))
            return command;
    return NULL;
}

GArray *wh_choices_of(const struct wh_command *command, const GOptionEntry *option)
{
    GArray *choices = g_array_new(true, false, sizeof(struct wh_choice));
    if (command->list_choices)
        command->list_choices(option->long_name, choices);
    return choices;
}
