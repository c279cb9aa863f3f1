/* Decodes a code object's bytecode, as far as is needed to follow its jumps and its locks. */
#pragma once

#include "outside/memory.h"

#include <glib.h>

/* generate_opcodes.py gives each opcode one of these letters. */
enum wh_opcode_role {
    WH_CODE_OTHER = '.',
    WH_CODE_HIDDEN = 'h', /* behind a debugger's or the compiler's own */
    WH_CODE_EXTENDS = 'x',
    WH_CODE_FILLER = '-',
    WH_CODE_LOAD_CONSTANT = 'K',
    WH_CODE_LOAD_LOCAL = 'L',
    WH_CODE_LOAD_PAIR = 'P',
    WH_CODE_LOAD_CELL = 'C',
    WH_CODE_LOAD_GLOBAL = 'G',
    WH_CODE_LOAD_NAME = 'N',
    WH_CODE_LOAD_ATTRIBUTE = 'A',
    WH_CODE_STORE_LOCAL = 'l',
    WH_CODE_STORE_PAIR = 'p',
    WH_CODE_STORE_AND_LOAD = 'b',
    WH_CODE_STORE_CELL = 'c',
    WH_CODE_STORE_NAME = 'n',
    WH_CODE_CALL = '(',
    WH_CODE_WITH = 'w',         /* it calls __enter__ */
    WH_CODE_LOAD_SPECIAL = 's', /* from 3.14, the next call does */
    WH_CODE_AWAIT = 'a',
    WH_CODE_DISCARD = 'd',
    WH_CODE_IF_TRUE = 't',
    WH_CODE_IF_FALSE = 'f',
    WH_CODE_LEAVE = '!', /* the next instruction does not follow it */
};

struct wh_instruction {
    enum wh_opcode_role role;
    int32_t offset;
    int32_t target; /* of a jump; else -1 */
    uint32_t argument;
};

/* struct wh_instruction, without fillers. Empty if the code is too long, or is hidden. */
GArray *wh_far_instructions(const PyObject *code);
/* The index of the one that an offset falls in, or with `or_next` of the first from there on. */
guint wh_instruction_at(const GArray *instructions, int32_t offset, bool or_next);

/* From 3.11: where an exception between two offsets goes. */
struct wh_handler {
    int32_t start, end, target;
    uint32_t depth;  /* of the stack of values there */
    bool is_cleanup; /* as of a `with` block */
};

/* struct wh_handler, in the order of their offsets. */
GArray *wh_far_handlers(const PyObject *code);
const struct wh_handler *wh_handler_at(const GArray *handlers, int32_t offset);
