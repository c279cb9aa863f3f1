/* The stream that a command prints to. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

/* Ends the line of progress, unless what is written can never reach its terminal. */
void wh_begin_output(FILE *stream);
/* Flushes, and fails if anything written to the stream was lost. */
bool wh_flush_output(FILE *stream, GError **error);
