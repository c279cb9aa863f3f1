/* Reads a subcommand's arguments. */
#pragma once

#include "cli/commands.h"

/*
 * Sets what the options point at, and returns the operands, ended by NULL. argv[0] is the
 * subcommand's name. Exits after --help. Says what is wrong and returns NULL.
 */
char **wh_parse_options(const struct wh_command *command, int argc, char **argv);
