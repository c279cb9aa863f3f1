/* The kernel tells of a socket only in that socket's network namespace, so a look visits it. */
#pragma once

#include <sys/types.h>

/* Returns what wh_network_leave takes. Without CAP_SYS_ADMIN, the calling thread stays where it is.
 */
int wh_network_enter(pid_t pid);
void wh_network_leave(int home);
