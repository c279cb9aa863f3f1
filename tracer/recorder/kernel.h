/* What /proc and /sys tell. For the recorder's thread, whose descriptors are its own, or a start.
 */
#pragma once

#include "probes/events.h"

#include <sched.h>
#include <sys/types.h>

/* The folder in /proc of the process whose threads are asked about. */
extern const char *wh_kernel_process;

/* Returns the length read, and ends the text with a NUL. */
size_t wh_kernel_read(const char *path, char *text, size_t size);
bool wh_kernel_trusts_cycles(void);
bool wh_kernel_thread_name(pid_t tid, char name[static 32]);
/* Under another pid namespace's /proc, the numbers there are other processes'. */
bool wh_kernel_has_own_pids(void);
/* Empty if it is unknown. */
void wh_kernel_process_name(uint32_t pid, char name[static 16]);
/* The time that the thread was ready to run but had no core. */
bool wh_kernel_core_wait(pid_t tid, uint64_t *ns);
/* The time for which these CPUs have run anything, or were taken away by a hypervisor. */
uint64_t wh_kernel_busy_ns(const cpu_set_t *cpus);

struct wh_kernel_call {
    enum wh_activity activity;
    long number;           /* -1 if it is unknown, or there is none */
    uint64_t arguments[8]; /* and then the stack pointer and the program counter */
};

/* The system call that the thread is in. */
struct wh_kernel_call wh_kernel_call(pid_t tid);
