/* The subcommands, a file each. argv[0] is the subcommand's name; each returns the exit status. */
#pragma once

enum {
    WH_EXIT_USAGE = 2,
};

int wh_command_run(int argc, char **argv);
int wh_command_record(int argc, char **argv);
int wh_command_snapshot(int argc, char **argv);
int wh_command_report(int argc, char **argv);
int wh_command_functions(int argc, char **argv);
int wh_command_export(int argc, char **argv);
int wh_command_diff(int argc, char **argv);
int wh_command_doctor(int argc, char **argv);
