/* `record`, for a process that has no preload. */
#pragma once

/* Samples it as wh_settings say. Returns the exit status. */
int wh_record_from_outside(void);
