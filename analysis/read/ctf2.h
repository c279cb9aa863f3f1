/* LTTng 2.15 changed the language of its metadata to CTF 2, and left its streams as they were. */
#pragma once

#include <stdbool.h>

bool wh_is_ctf2(const char *metadata);

/* The same in CTF 1.8, less the trace's UUID. NULL if it is damaged, or not as LTTng writes it. */
char *wh_ctf2_translate(const char *metadata);
