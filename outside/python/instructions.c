#include "outside/python/instructions.h"

#include <stdlib.h>

enum {
    LONGEST_CODE = 1 << 18, /* in bytes */
    LONGEST_TABLE = 1 << 16,
};

static const struct opcodes {
    int minor;
    const char *roles, *caches, *jumps;
} tables[] = {
#include "outside/python/opcodes.inc"
};

static const struct opcodes *present_opcodes(void)
{
    for (size_t i = 0; i < WH_LENGTH(tables); i++)
        if (tables[i].minor == wh_py_layout.minor)
            return &tables[i];
    return NULL;
}

/* A copy of the first `size` bytes there. NULL if that is over `most`, or cannot be read. */
static uint8_t *copy_of(const char *start, size_t size, size_t most)
{
    g_autofree uint8_t *copy = size <= most ? g_malloc(size) : NULL;
    return copy && wh_far_read(start, copy, size) ? g_steal_pointer(&copy) : NULL;
}

static int32_t target_of(char jump, size_t next, uint32_t argument)
{
    int32_t distance = (int32_t)(argument % LONGEST_CODE) * (wh_py_layout.minor == 9 ? 1 : 2);
    return jump == '='   ? distance
           : jump == '>' ? (int32_t)next + distance
           : jump == '<' ? (int32_t)next - distance
                         : -1;
}

GArray *wh_far_instructions(const PyObject *code)
{
    GArray *instructions = g_array_new(false, false, sizeof(struct wh_instruction));
    const struct opcodes *opcodes = present_opcodes();
    bool is_apart = WH_PY_HAS(code_bytes);
    const PyObject *holder = is_apart ? WH_FAR_FIELD(PyObject *, code, code_bytes) : code;
    size_t size = WH_FAR_FIELD(size_t, holder, object_size) * (is_apart ? 1 : 2);
    g_autofree uint8_t *bytes =
        copy_of(is_apart ? WH_PY_AT(holder, bytes_data) : WH_PY_AT(code, code_instructions), size,
                LONGEST_CODE);

    struct wh_instruction instruction = {0};
    for (size_t at = 0; opcodes && bytes && at + 1 < size;) {
        uint8_t opcode = bytes[at];
        instruction.role = (enum wh_opcode_role)opcodes->roles[opcode];
        instruction.argument = instruction.argument << 8 | bytes[at + 1];
        at += 2 + 2 * (size_t)(opcodes->caches[opcode] - '0');
        if (instruction.role == WH_CODE_HIDDEN)
            return g_array_set_size(instructions, 0);
        if (instruction.role == WH_CODE_EXTENDS)
            continue;
        instruction.target = target_of(opcodes->jumps[opcode], at, instruction.argument);
        if (instruction.role != WH_CODE_FILLER)
            g_array_append_val(instructions, instruction);
        instruction = (struct wh_instruction){.offset = (int32_t)at};
    }
    return instructions;
}

guint wh_instruction_at(const GArray *instructions, int32_t offset, bool or_next)
{
    guint low = 0, high = instructions->len;
    while (low < high) {
        guint middle = (low + high) / 2;
        int32_t start = g_array_index(instructions, struct wh_instruction, middle).offset;
        if (start < offset || (start == offset && !or_next))
            low = middle + 1;
        else
            high = middle;
    }
    return or_next || !low ? low : low - 1;
}

static int32_t next_number(const uint8_t **next, const uint8_t *end)
{
    uint32_t value = 0;
    for (uint8_t byte = 64; byte & 64 && *next < end;) {
        byte = *(*next)++;
        value = value << 6 | (byte & 63);
    }
    return (int32_t)(value % (1 << 28));
}

GArray *wh_far_handlers(const PyObject *code)
{
    GArray *handlers = g_array_new(false, false, sizeof(struct wh_handler));
    const PyObject *table =
        WH_PY_HAS(code_handlers) ? WH_FAR_FIELD(PyObject *, code, code_handlers) : NULL;
    size_t size = WH_FAR_FIELD(size_t, table, object_size);
    g_autofree uint8_t *bytes = copy_of(WH_PY_AT(table, bytes_data), size, LONGEST_TABLE);
    for (const uint8_t *next = bytes; next && next < bytes + size;) {
        struct wh_handler handler = {.start = 2 * next_number(&next, bytes + size)};
        handler.end = handler.start + 2 * next_number(&next, bytes + size);
        handler.target = 2 * next_number(&next, bytes + size);
        uint32_t depth_and_flag = (uint32_t)next_number(&next, bytes + size);
        handler.depth = depth_and_flag >> 1;
        handler.is_cleanup = depth_and_flag & 1;
        g_array_append_val(handlers, handler);
    }
    return handlers;
}

static int compare_with_range(const void *key, const void *element)
{
    int32_t offset = *(const int32_t *)key;
    const struct wh_handler *handler = element;
    return offset < handler->start ? -1 : offset >= handler->end;
}

const struct wh_handler *wh_handler_at(const GArray *handlers, int32_t offset)
{
    return handlers->len ? bsearch(&offset, handlers->data, handlers->len,
                                   sizeof(struct wh_handler), compare_with_range)
                         : NULL;
}
