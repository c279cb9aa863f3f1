/*
 * Reads a library's unwind tables (.eh_frame). libdw and libgcc would allocate, take the loader's
 * lock, or fault on a library that is being unloaded.
 */
#pragma once

#include "tracer/base/arch.h"
#include "tracer/recorder/native/library.h"

/* Where the caller's value of a register is. Any other value is an offset from the frame's base. */
enum {
    WH_UNCHANGED = 0,
    WH_UNDEFINED = 1,
    WH_UNREADABLE = 2,
};

/* How to get from an instruction to its function's caller. */
struct wh_unwind_rule {
    const char *function; /* its start; NULL if the tables do not cover the instruction */
    int32_t base_offset;
    int16_t saved[WH_REGISTERS];
    uint8_t base_register; /* the base is DWARF's CFA; WH_REGISTERS if it needs an expression */
};

struct wh_unwind_rule wh_unwind_rule_at(const struct wh_library *library, const char *instruction);
