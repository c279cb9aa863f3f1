/* Starts the tracer with Python, and again in a forked child. */
#pragma once

/* A GIL was made by the code at `caller`. This is start-up: it allocates and loads libraries. */
void wh_python_starts(const void *caller);
/* An untraced thread is running Python: perhaps in a child that did not make the GIL again. */
void wh_python_runs(void);
