/* What every exec needs, however it is made. */
#pragma once

#include <stdbool.h>

/* Where it `is_likely` to succeed, some of this cannot be undone. */
void wh_before_exec(bool is_likely);
/* An exec returns only if it failed. This passes its result on. */
int wh_after_exec(int result);
