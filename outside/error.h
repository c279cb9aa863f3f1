/* Why a process cannot be read. Each message names the cause and the cure. */
#pragma once

#include <glib.h>

#define WH_OUTSIDE_ERROR (g_quark_from_static_string("whoheld-outside"))

enum wh_outside_error {
    WH_OUTSIDE_NO_PROCESS, /* also a thread's id, and a zombie */
    WH_OUTSIDE_DENIED,
    WH_OUTSIDE_NOT_PYTHON,
    WH_OUTSIDE_UNKNOWN_PYTHON,
    WH_OUTSIDE_NOT_READY, /* its interpreter has not started yet, or has finished */
    WH_OUTSIDE_ENDED,
};
