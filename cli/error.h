/* Why a command failed. Each message names the cause and the fix. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define WH_CLI_ERROR (g_quark_from_static_string("whoheld-cli"))

enum wh_cli_error {
    WH_CLI_FAILED,
    WH_CLI_NO_SPACE,  /* the disk or /dev/shm is full */
    WH_CLI_NO_ANSWER, /* the LTTng daemon missed its deadline */
};

/* Sets `error`, and is false. */
#define wh_fail(error, code, ...) (g_set_error(error, WH_CLI_ERROR, code, __VA_ARGS__), false)
