#include "tracer/cpython/reader.h"

#include "tracer/cpython/object.h"

static size_t encode(uint32_t point, char bytes[4])
{
    bool is_escaped_byte = point >= 0xdc80 && point <= 0xdcff;
    if (point < 0x80 || is_escaped_byte) {
        bytes[0] = (char)(point ? point : '?');
        return 1;
    }
    size_t length = point < 0x800 ? 2 : point < 0x10000 ? 3 : 4;
    for (size_t i = length - 1; i > 0; i--, point >>= 6)
        bytes[i] = (char)(0x80 | (point & 0x3f));
    bytes[0] = (char)(0xf00 >> length | point);
    return length;
}

bool wh_py_read_text(struct wh_py_window *window, const PyObject *text, char *copy, size_t size)
{
    copy[0] = '\0';
    const char *type = text ? WH_PY_READ(window, char *, WH_PY_AT(text, object_type)) : NULL;
    if (!type || !(WH_PY_READ(window, unsigned long, WH_PY_AT(type, type_flags)) & WH_PY_IS_TEXT))
        return false;

    uint32_t state = WH_PY_READ(window, uint32_t, WH_PY_AT(text, text_state));
    size_t length = WH_PY_READ(window, size_t, WH_PY_AT(text, text_length));
    size_t width = state / wh_py_layout.text_kind_one % 8;
    const char *data = WH_PY_AT(text, text_compact_data);
    if (!(state & wh_py_layout.text_compact))
        data = WH_PY_READ(window, char *, data);
    else if (state & wh_py_layout.text_ascii)
        data = WH_PY_AT(text, text_ascii_data);
    if (!data || (width != 1 && width != 2 && width != 4))
        return false;

    size_t used = 0;
    for (size_t i = 0; i < length; i++) {
        const char *unit = data + i * width;
        uint32_t point = width == 1   ? WH_PY_READ(window, uint8_t, unit)
                         : width == 2 ? WH_PY_READ(window, uint16_t, unit)
                                      : WH_PY_READ(window, uint32_t, unit);
        char bytes[4];
        size_t count = encode(point, bytes);
        if (used + count >= size)
            break;
        memcpy(copy + used, bytes, count);
        used += count;
    }
    copy[used] = '\0';
    return true;
}
