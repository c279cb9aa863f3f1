#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

/* Flushes, and fails if anything written to the stream was lost. */
bool wh_flush_output(FILE *stream, GError **error);
