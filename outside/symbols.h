/*
 * Finds symbols in another process. Exported ones are read from its memory, so it does not matter
 * whether its files are stripped, in a container, or replaced since it began.
 */
#pragma once

#include "outside/mappings.h"

/* As the loader would find it. NULL if no image exports it. */
const char *wh_far_symbol(const GArray *mappings, const char *name);
/* The .eh_frame_hdr of the image that has this address, or NULL. */
const char *wh_far_unwind_index(const GArray *mappings, const char *address);
/* For a program that exports nothing: from the symbol table of its file, or a section there. */
const char *wh_far_private_symbol(pid_t pid, const GArray *mappings, const char *name,
                                  const char *section);
