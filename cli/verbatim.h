/* The option by which the commands that read traces show all that is in them. */
#pragma once

// clang-format off
#define WH_SHOW_VERBATIM_OPTION(flag) \
    {"verbatim", 0, 0, G_OPTION_ARG_NONE, &(flag), \
     "Keep arguments, and the strings and comments of source lines", NULL}
// clang-format on
