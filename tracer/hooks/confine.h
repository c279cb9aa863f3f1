/* The calls by which a program confines itself, whether it makes them by name or by number. */
#pragma once

#include <stdbool.h>

struct wh_system_call {
    long number;
    long arguments[6];
    /* Makes it, through the function that the program called. */
    long (*make)(const struct wh_system_call *call);
};

/* Makes the call, with the tracer's threads out of its way if need be. */
long wh_confine(const struct wh_system_call *call);
