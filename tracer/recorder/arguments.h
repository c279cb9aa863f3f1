/* The command line, of which only those who ask get more than the program and its script. */
#pragma once

#include "probes/provider.h"

void wh_arguments_start(const struct wh_provider *provider);
void wh_emit_arguments(void);
