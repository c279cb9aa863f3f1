#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define WH_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define WH_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define WH_OUT_OF_LINE __attribute__((noinline))
#define WH_COLD __attribute__((cold, noinline))
/* Inlines all that it calls, but for what is marked as out of line. */
#define WH_HOT __attribute__((flatten))
#define WH_EXPORT __attribute__((visibility("default")))

#define WH_LENGTH(array) (sizeof(array) / sizeof(*(array)))

/* For fields that one thread writes while another reads. */
#define WH_LOAD(field) __atomic_load_n(&(field), __ATOMIC_ACQUIRE)
#define WH_STORE(field, value) __atomic_store_n(&(field), value, __ATOMIC_RELEASE)
/* Zeroes the field that vouches for a record, ahead of whatever is written to the record next. */
#define WH_WITHDRAW(field) (WH_STORE(field, 0), __atomic_thread_fence(__ATOMIC_RELEASE))
/* For fields with many writers. */
#define WH_ADD(field, amount) __atomic_fetch_add(&(field), amount, __ATOMIC_ACQ_REL)
#define WH_SWAP(field, value) __atomic_exchange_n(&(field), value, __ATOMIC_ACQ_REL)
#define WH_REPLACE(field, expected, value)                                          \
    __atomic_compare_exchange_n(&(field), expected, value, false, __ATOMIC_ACQ_REL, \
                                __ATOMIC_ACQUIRE)

#define WH_MICROSECOND 1000ULL
#define WH_MILLISECOND 1000000ULL
#define WH_SECOND 1000000000ULL

static inline void wh_restore_errno(const int *saved)
{
    errno = *saved;
}

/* Until the end of the scope. Every function that a hook reaches and that can set errno has one. */
#define WH_KEEP_ERRNO \
    __attribute__((cleanup(wh_restore_errno), unused)) const int kept_errno = errno

static inline uint64_t wh_min(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t wh_max(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* Clocks of different cores, and the coarse clock, can put an end just before its start. */
static inline uint64_t wh_since(uint64_t start, uint64_t end)
{
    return end > start ? end - start : 0;
}

/* Folds a value into a hash. For one hash, distinct values give distinct results. */
static inline uint64_t wh_mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9e3779b97f4a7c15ULL;
    return hash ^ (hash >> 29);
}

/* Spreads addresses over 2^bits slots. */
static inline size_t wh_slot_of(const void *address, unsigned bits)
{
    return ((uintptr_t)address * 0x9e3779b97f4a7c15ULL) >> (64 - bits);
}
