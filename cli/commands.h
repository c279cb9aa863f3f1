/* The subcommands, a file each. argv[0] is the subcommand's name; each returns the exit status. */
#pragma once

enum {
    WH_EXIT_USAGE = 2,
};

int wh_command_report(int argc, char **argv);
