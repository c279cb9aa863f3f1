#include "tracer/cpython/lines.h"

struct cursor {
    struct wh_py_window *window;
    const char *next;
    const char *end;
};

static uint8_t next_byte(struct cursor *cursor)
{
    uint8_t byte = 0;
    if (cursor->next >= cursor->end || !wh_py_read(cursor->window, cursor->next++, &byte, 1))
        cursor->next = cursor->end;
    return byte;
}

/* 3.9: pairs of the distance to the next line's start and the change of line there. */
static int64_t change_by_starts(struct cursor *cursor, int32_t offset)
{
    int64_t change = 0;
    for (int64_t start = 0; cursor->next < cursor->end;) {
        start += next_byte(cursor);
        if (start > offset)
            break;
        change += (int8_t)next_byte(cursor);
    }
    return change;
}

/* 3.10: pairs of a range's length and its change of line, -128 if it has no line. */
static int64_t change_by_ranges(struct cursor *cursor, int32_t offset)
{
    int64_t change = 0;
    for (int64_t end = 0; end <= offset && cursor->next < cursor->end;) {
        end += next_byte(cursor);
        int8_t step = (int8_t)next_byte(cursor);
        change += step == -128 ? 0 : step;
    }
    return change;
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
static int64_t change_by_locations(struct cursor *cursor, int32_t offset)
{
    int64_t change = 0;
    for (int64_t end = 0; end <= offset && cursor->next < cursor->end;) {
        uint8_t first = next_byte(cursor);
        if (!(first & 128))
            continue;
        end += 2L * ((first & 7) + 1);
        int form = first >> 3 & 15;
        if (form == 13 || form == 14)
            change += signed_varint(cursor);
        else if (form == 11 || form == 12)
            change += form - 10;
    }
    return change;
}

uint32_t wh_py_line(struct wh_py_window *window, const PyObject *table, int first_line,
                    int32_t offset)
{
    size_t size = WH_PY_READ(window, size_t, WH_PY_AT(table, object_size));
    const char *bytes = WH_PY_AT(table, bytes_data);
    struct cursor cursor = {window, bytes, bytes + wh_min(size, 1 << 24)};
    int64_t change = wh_py_layout.minor == 9    ? change_by_starts(&cursor, offset)
                     : wh_py_layout.minor == 10 ? change_by_ranges(&cursor, offset)
                                                : change_by_locations(&cursor, offset);
    return first_line + change > 0 ? (uint32_t)(first_line + change) : 0;
}
