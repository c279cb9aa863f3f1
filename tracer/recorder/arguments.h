/* The command line. */
#pragma once

/* On the recorder's thread, before the program can overwrite it. */
void wh_arguments_read(void);
void wh_emit_arguments(void);
