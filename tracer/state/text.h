/* Strings, each kept once while a function or a resource has it. */
#pragma once

#include "tracer/base/common.h"

bool wh_texts_start(void);
/* Equal strings give the same pointer. Returns NULL when full, or for over 1,023 bytes. */
const char *wh_text(const char *string);
/* Marks what wh_text() gave as wanted. Any other string, or NULL, is passed over. */
void wh_text_keep(const char *string);
/* The recorder's. Returns how many it freed. */
uint32_t wh_texts_sweep(void);
/* Copies as many whole UTF-8 characters as fit. */
void wh_text_copy(char *to, size_t size, const char *from);
