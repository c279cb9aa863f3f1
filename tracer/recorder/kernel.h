/* What /proc and /sys tell. Only for the recorder's thread, whose descriptors are its own. */
#pragma once

#include "probes/events.h"

#include <sys/types.h>

bool wh_kernel_trusts_cycles(void);
bool wh_kernel_thread_name(pid_t tid, char name[static 32]);
/* The time that the thread was ready to run but had no core. */
bool wh_kernel_core_wait(pid_t tid, uint64_t *ns);
enum wh_activity wh_kernel_activity(pid_t tid);
