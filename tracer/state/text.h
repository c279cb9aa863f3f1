/* Strings kept once, for the life of the process. */
#pragma once

#include "tracer/base/common.h"

bool wh_texts_start(void);
/* Equal strings give the same pointer. Returns NULL when full. */
const char *wh_text(const char *string);
/* Copies as many whole UTF-8 characters as fit. */
void wh_text_copy(char *to, size_t size, const char *from);
