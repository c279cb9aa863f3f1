/* All that depends on the processor. Without these, the tracer takes a portable path. */
#pragma once

#include <stdint.h>

#if defined(__x86_64__)

/* The kernel's name for the counter below; it is used only while the kernel trusts it. */
#define WH_CYCLE_CLOCKSOURCE "tsc"
/* glibc keeps an older, incompatible pthread_cond_* here, which dlsym may find first. */
#define WH_COND_VERSION "GLIBC_2.3.2"

static inline uint64_t wh_cycles(void)
{
    return __builtin_ia32_rdtsc();
}

#else

#define WH_CYCLE_CLOCKSOURCE "(none)"
#define WH_COND_VERSION NULL

static inline uint64_t wh_cycles(void)
{
    return 0;
}

#endif
