/* Follows the threads that stay in one system call, outside any traced wait. */
#pragma once

#include "tracer/state/thread.h"

/* At each sample. `moved` says that it has changed state since the last, and `ran` that it has
 * used the CPU without the GIL. */
void wh_syscall_sample(struct wh_live_thread *thread, bool moved, bool ran, uint64_t now);
/* At a keyframe, before all else of this thread's. */
void wh_syscall_settle(struct wh_live_thread *thread, bool ended, bool baseline);
void wh_emit_open_syscall(const struct wh_live_thread *thread);
void wh_emit_ended_syscalls(bool baseline);
