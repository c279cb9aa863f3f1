#include "tracer/recorder/native/tables.h"

#include "tracer/cpython/reader.h"

enum {
    RULE_BITS = 10,
    MOST_REMEMBERED = 4,
    LONGEST_RECORD = 1 << 20,
    /* Encodings of pointers, which are all that the linkers of a 64-bit Linux use. */
    FORMAT = 0x0f,
    FOUR_BYTES = 0x03,
    FOUR_SIGNED_BYTES = 0x0b,
    FROM_HERE = 0x10,
    FROM_INDEX = 0x30,
};

/* DWARF's DW_CFA_ instructions. The first three have an operand in their low six bits. */
enum {
    ADVANCE = 0x40,
    OFFSET = 0x80,
    RESTORE = 0xc0,
    NOP = 0x00,
    ADVANCE_1 = 0x02,
    ADVANCE_2 = 0x03,
    ADVANCE_4 = 0x04,
    OFFSET_EXTENDED = 0x05,
    RESTORE_EXTENDED = 0x06,
    UNDEFINED = 0x07,
    SAME_VALUE = 0x08,
    IN_REGISTER = 0x09,
    REMEMBER_STATE = 0x0a,
    RESTORE_STATE = 0x0b,
    BASE = 0x0c,
    BASE_REGISTER = 0x0d,
    BASE_OFFSET = 0x0e,
    BASE_EXPRESSION = 0x0f,
    EXPRESSION = 0x10,
    OFFSET_SIGNED = 0x11,
    VALUE_EXPRESSION = 0x16,
    ARGUMENTS_SIZE = 0x2e,
};

struct table_cursor {
    struct wh_py_window *window;
    const char *at, *end;
    bool failed;
};

static uint64_t take(struct table_cursor *cursor, size_t size)
{
    uint64_t value = 0;
    cursor->failed |= !wh_py_read(cursor->window, cursor->at, &value, size);
    cursor->at += size;
    return value;
}

static uint64_t take_leb(struct table_cursor *cursor, bool is_signed)
{
    uint64_t value = 0, byte = 0x80;
    unsigned shift = 0;
    for (; byte & 0x80 && shift < 64; shift += 7)
        value |= ((byte = take(cursor, 1)) & 0x7f) << shift;
    return is_signed && byte & 0x40 && shift < 64 ? value | ~0ULL << shift : value;
}

static uint64_t take_number(struct table_cursor *cursor)
{
    return take_leb(cursor, false);
}

static size_t size_of(uint64_t encoding)
{
    return (encoding & FORMAT) == FOUR_BYTES || (encoding & FORMAT) == FOUR_SIGNED_BYTES ? 4 : 8;
}

static struct table_cursor open_record(struct wh_py_window *window, const char *record)
{
    struct table_cursor cursor = {.window = window, .at = record};
    uint64_t length = take(&cursor, 4);
    cursor.failed |= length > LONGEST_RECORD;
    cursor.end = cursor.at + length;
    return cursor;
}

/* The record (FDE) of the last function that starts at or before the instruction, or NULL. */
static const char *search(struct wh_py_window *window, const char *index, const char *instruction,
                          const char **function)
{
    struct table_cursor header = {.window = window, .at = index};
    if (take(&header, 4) != (1 | (FROM_HERE | FOUR_SIGNED_BYTES) << 8 | FOUR_BYTES << 16 |
                             (FROM_INDEX | FOUR_SIGNED_BYTES) << 24))
        return NULL;
    take(&header, 4);
    const char *record = NULL;
    for (uint64_t low = 0, high = take(&header, 4); low < high;) {
        uint64_t middle = (low + high) / 2;
        int32_t row[2];
        if (!wh_py_read(window, header.at + middle * sizeof row, row, sizeof row))
            return NULL;
        if (index + row[0] > instruction) {
            high = middle;
        } else {
            low = middle + 1;
            *function = index + row[0];
            record = index + row[1];
        }
    }
    return record;
}

/* What the records of many functions share (a CIE). */
struct common {
    uint64_t code_step;
    int64_t data_step;
    size_t address_size;
    struct wh_unwind_rule initial;
};

static bool read_common(struct table_cursor *cursor, struct common *common)
{
    bool is_common = take(cursor, 4) == 0;
    take(cursor, 1); /* the version */
    char letters[8];
    size_t count = 0;
    while (count < sizeof letters && (letters[count] = (char)take(cursor, 1)))
        count++;
    common->code_step = take_number(cursor);
    common->data_step = (int64_t)take_leb(cursor, true);
    if (!is_common || letters[0] != 'z' || take_number(cursor) != WH_REGISTER_PC)
        return false;
    uint64_t length = take_number(cursor);
    struct table_cursor extras = *cursor;
    cursor->at += length;
    common->address_size = 8;
    for (size_t i = 1; i < count; i++) {
        if (letters[i] == 'R')
            common->address_size = size_of(take(&extras, 1));
        else if (letters[i] == 'P')
            take(&extras, size_of(take(&extras, 1)));
        else if (letters[i] == 'L')
            take(&extras, 1);
    }
    return !extras.failed;
}

static void set(struct wh_unwind_rule *rule, uint64_t number, int64_t saved)
{
    if (number < WH_REGISTERS)
        rule->saved[number] = (int16_t)(saved == (int16_t)saved ? saved : WH_UNREADABLE);
}

static void skip_block(struct table_cursor *cursor)
{
    uint64_t length = take_number(cursor);
    cursor->failed |= length > LONGEST_RECORD;
    cursor->at += length;
}

/* For the instructions that say where one register is. Returns false for any other. */
static bool place_register(struct table_cursor *cursor, const struct common *common, uint8_t code,
                           struct wh_unwind_rule *rule)
{
    uint64_t number = code >= OFFSET ? code & 0x3f : take_number(cursor);
    switch (code >= OFFSET ? code & 0xc0 : code) {
    case OFFSET:
    case OFFSET_EXTENDED:
    case OFFSET_SIGNED:
        set(rule, number,
            (int64_t)(take_leb(cursor, code == OFFSET_SIGNED) * (uint64_t)common->data_step));
        return true;
    case RESTORE:
    case RESTORE_EXTENDED:
        set(rule, number, number < WH_REGISTERS ? common->initial.saved[number] : 0);
        return true;
    case UNDEFINED:
    case SAME_VALUE:
        set(rule, number, code == UNDEFINED ? WH_UNDEFINED : WH_UNCHANGED);
        return true;
    case IN_REGISTER:
        take_number(cursor);
        set(rule, number, WH_UNREADABLE);
        return true;
    case EXPRESSION:
    case VALUE_EXPRESSION:
        skip_block(cursor);
        set(rule, number, WH_UNREADABLE);
        return true;
    default:
        return false;
    }
}

/* Follows a record's instructions up to an offset in its function. */
static bool run(struct table_cursor *cursor, const struct common *common, uint64_t offset,
                struct wh_unwind_rule *rule)
{
    struct wh_unwind_rule remembered[MOST_REMEMBERED];
    size_t depth = 0;
    for (uint64_t reached = 0; reached <= offset && cursor->at < cursor->end && !cursor->failed;) {
        uint8_t code = (uint8_t)take(cursor, 1);
        switch ((code & 0xc0) == ADVANCE ? ADVANCE : code) {
        case NOP:
            break;
        case ADVANCE:
            reached += (code & 0x3f) * common->code_step;
            break;
        case ADVANCE_1:
        case ADVANCE_2:
        case ADVANCE_4:
            reached += take(cursor, 1U << (code - ADVANCE_1)) * common->code_step;
            break;
        case REMEMBER_STATE:
            if (depth == MOST_REMEMBERED)
                return false;
            remembered[depth++] = *rule;
            break;
        case RESTORE_STATE:
            if (!depth)
                return false;
            *rule = remembered[--depth];
            break;
        case BASE:
        case BASE_REGISTER:
        case BASE_OFFSET:
            if (code != BASE_OFFSET)
                rule->base_register = (uint8_t)wh_min(take_number(cursor), WH_REGISTERS);
            if (code != BASE_REGISTER)
                rule->base_offset = (int32_t)take_number(cursor);
            break;
        case BASE_EXPRESSION:
            skip_block(cursor);
            rule->base_register = WH_REGISTERS;
            break;
        case ARGUMENTS_SIZE:
            take_number(cursor);
            break;
        default:
            if (!place_register(cursor, common, code, rule))
                return false;
        }
    }
    return !cursor->failed;
}

static struct wh_unwind_rule read_rule(const char *index, const char *instruction)
{
    static const struct wh_unwind_rule none = {.base_register = WH_REGISTERS};
    struct wh_py_window window;
    window.start = NULL;
    const char *function = NULL;
    const char *record = index ? search(&window, index, instruction, &function) : NULL;
    if (!record)
        return none;
    struct table_cursor own = open_record(&window, record);
    const char *here = own.at;
    struct table_cursor shared = open_record(&window, here - take(&own, 4));
    struct common common = {.initial = none};
    if (!read_common(&shared, &common) || !run(&shared, &common, UINT64_MAX, &common.initial))
        return none;
    take(&own, common.address_size);
    uint64_t offset = (uint64_t)(instruction - function);
    if (offset >= take(&own, common.address_size))
        return none;
    skip_block(&own);
    struct wh_unwind_rule rule = common.initial;
    if (!run(&own, &common, offset, &rule))
        rule = none;
    rule.function = function;
    return rule;
}

struct wh_unwind_rule wh_unwind_rule_at(const struct wh_library *library, const char *instruction)
{
    static struct known_rule {
        uint64_t key;
        struct wh_unwind_rule rule;
    } rules[1 << RULE_BITS];

    uint64_t key = wh_mix(library->key, (uintptr_t)instruction);
    struct known_rule *known = &rules[key >> (64 - RULE_BITS)];
    if (known->key != key)
        *known = (struct known_rule){key, read_rule(library->unwind_index, instruction)};
    return known->rule;
}
