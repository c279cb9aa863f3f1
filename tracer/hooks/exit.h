/* What every exec needs, however it is made. */
#pragma once

void wh_before_exec(void);
/* An exec returns only if it failed. This passes its result on. */
int wh_after_exec(int result);
