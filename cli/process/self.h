/* What whoheld and its helpers change about their own process, to stay out of the way. */
#pragma once

/* For ps and pkill. It overwrites the arguments of main. */
void wh_self_rename(const char *name);

/*
 * Closes all that were inherited, but for stderr: whoever is at the other end of a pipe must see it
 * close when the program closes it.
 */
void wh_self_let_go_of_descriptors(void);
