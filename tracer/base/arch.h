/*
 * All that depends on the processor. Any but x86-64 takes the portable path, and so does x86-64 in
 * a build with -DWHOHELD_PORTABLE=ON.
 */
#pragma once

#include <features.h>
#include <linux/audit.h>
#include <stdint.h>

/* The ELF structures that the tracer patches, and its tables of CPython's layouts, assume this. */
#if __SIZEOF_POINTER__ != 8 || __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "whoheld needs a 64-bit little-endian processor, such as x86-64 or aarch64"
#endif

#if defined(__x86_64__) && !defined(WHOHELD_PORTABLE)

/* The kernel's name for the counter below; it is used only while the kernel trusts it. */
#define WH_CYCLE_CLOCKSOURCE "tsc"

static inline uint64_t wh_cycles(void)
{
    return __builtin_ia32_rdtsc();
}

#else

/* No clock source has this name, so every time comes from clock_gettime. */
#define WH_CYCLE_CLOCKSOURCE "(none)"

static inline uint64_t wh_cycles(void)
{
    return 0;
}

#endif

/* What a seccomp filter is told of the processor, or 0 if unknown. */
#if defined(__x86_64__)
#define WH_SECCOMP_ARCH AUDIT_ARCH_X86_64
#elif defined(__aarch64__)
#define WH_SECCOMP_ARCH AUDIT_ARCH_AARCH64
#else
#define WH_SECCOMP_ARCH 0
#endif

/* DWARF's numbers of the registers, for unwinding. */
enum {
    WH_REGISTERS = 17,
    WH_REGISTER_SP = 7,
    WH_REGISTER_PC = 16,
    WH_KEPT_REGISTERS = 1 << 3 | 1 << 6 | 0xf << 12, /* by a callee: rbx, rbp, and r12 to r15 */
};

/* Those, the stack pointer and the instruction pointer: {perf_event_open's number, DWARF's}. */
#define WH_GLIMPSED_REGISTERS                                      \
    {1, 3}, {6, 6}, {7, 7}, {8, 16}, {20, 12}, {21, 13}, {22, 14}, \
    {                                                              \
        23, 15                                                     \
    }

/* The numbers above are x86-64's. */
#if defined(__x86_64__)
#define WH_CAN_UNWIND 1
#else
#define WH_CAN_UNWIND 0
#endif

/* On x86-64 glibc keeps outdated versions of some functions, which dlsym finds before 2.36. */
#if defined(__x86_64__) && !(defined(WHOHELD_PORTABLE) && __GLIBC_PREREQ(2, 36))
#define WH_OLDEST_VERSION "GLIBC_2.2.5"
#else
#define WH_OLDEST_VERSION NULL
#endif
