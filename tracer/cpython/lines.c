#include "tracer/cpython/lines.h"

#include "tracer/base/memo.h"

enum {
    STRIDE = 1024, /* bytes of bytecode between bookmarks */
    LONGEST_TABLE = (1 << 24) - 1,
};

struct cursor {
    struct wh_py_window *window;
    const char *next;
    const char *end;
    int64_t offset; /* in the bytecode, that the entries so far lead up to */
    int64_t change; /* of line, over those entries */
};

/* A cursor as it is when it has been moved to a multiple of the stride. */
union bookmark {
    uint64_t bits;
    struct {
        uint64_t position : 24;
        int64_t overshoot : 12;
        int64_t change : 28;
    };
};

static struct wh_memo bookmarks[8192];

static uint8_t next_byte(struct cursor *cursor)
{
    uint8_t byte = 0;
    if (cursor->next >= cursor->end || !wh_py_read(cursor->window, cursor->next++, &byte, 1))
        cursor->next = cursor->end;
    return byte;
}

/* 3.9: pairs of the distance to the next line's start and the change of line there. */
static void move_by_starts(struct cursor *cursor, int64_t offset)
{
    while (cursor->next < cursor->end) {
        const char *entry = cursor->next;
        int64_t start = cursor->offset + next_byte(cursor);
        if (start > offset) {
            cursor->next = entry;
            return;
        }
        cursor->offset = start;
        cursor->change += (int8_t)next_byte(cursor);
    }
}

/* 3.10: pairs of a range's length and its change of line, -128 if it has no line. */
static void move_by_ranges(struct cursor *cursor, int64_t offset)
{
    while (cursor->offset <= offset && cursor->next < cursor->end) {
        cursor->offset += next_byte(cursor);
        int8_t step = (int8_t)next_byte(cursor);
        cursor->change += step == -128 ? 0 : step;
    }
}

static int64_t signed_varint(struct cursor *cursor)
{
    int64_t value = 0;
    uint8_t byte = 64;
    for (unsigned shift = 0; (byte & 64) && shift < 36; shift += 6) {
        byte = next_byte(cursor);
        value |= (int64_t)(byte & 63) << shift;
    }
    return value & 1 ? -(value >> 1) : value >> 1;
}

/* 3.11 on: only an entry's first byte has its top bit set; it gives the form and the length. */
static void move_by_locations(struct cursor *cursor, int64_t offset)
{
    while (cursor->offset <= offset && cursor->next < cursor->end) {
        uint8_t first = next_byte(cursor);
        if (!(first & 128))
            continue;
        cursor->offset += 2L * ((first & 7) + 1);
        int form = first >> 3 & 15;
        if (form == 13 || form == 14)
            cursor->change += signed_varint(cursor);
        else if (form == 11 || form == 12)
            cursor->change += form - 10;
    }
}

static void move_to(struct cursor *cursor, int64_t offset)
{
    if (wh_py_layout.minor == 9)
        move_by_starts(cursor, offset);
    else if (wh_py_layout.minor == 10)
        move_by_ranges(cursor, offset);
    else
        move_by_locations(cursor, offset);
}

static struct wh_memo *slot_of(uint64_t key, int64_t stride)
{
    return &bookmarks[(key + stride) % WH_LENGTH(bookmarks)];
}

/* From the table's start, by way of the nearest bookmark, and leaving new ones behind. */
static void skip_strides(struct cursor *cursor, uint64_t key, int64_t strides)
{
    const char *start = cursor->next;
    union bookmark mark;
    int64_t stride = strides;
    while (stride > 0 && !wh_memo_get(slot_of(key, stride), wh_mix(key, stride), &mark.bits))
        stride--;
    if (stride > 0) {
        cursor->next += mark.position;
        cursor->offset = stride * STRIDE + mark.overshoot;
        cursor->change = mark.change;
    }
    while (++stride <= strides) {
        move_to(cursor, stride * STRIDE);
        mark.position = cursor->next - start;
        mark.overshoot = cursor->offset - stride * STRIDE; /* of no account at the table's end */
        mark.change = cursor->change;
        if (mark.change == cursor->change)
            wh_memo_set(slot_of(key, stride), wh_mix(key, stride), mark.bits);
    }
}

uint32_t wh_py_line(struct wh_py_window *window, const PyObject *table, uint64_t key,
                    int first_line, int32_t offset)
{
    size_t size = wh_min(WH_PY_READ(window, size_t, WH_PY_AT(table, object_size)), LONGEST_TABLE);
    const char *bytes = WH_PY_AT(table, bytes_data);
    struct cursor cursor = {.window = window, .next = bytes, .end = bytes + size};
    /* An offset from a torn frame can be anything, but no two bytes cover more than 255. */
    if (key && offset > 0)
        skip_strides(&cursor, key, (int64_t)wh_min(offset, 128 * size) / STRIDE);
    move_to(&cursor, offset);
    return first_line + cursor.change > 0 ? (uint32_t)(first_line + cursor.change) : 0;
}
