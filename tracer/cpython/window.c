/* Careful reads of this process. outside/memory.c has those of another. */
#include "tracer/base/peek.h"
#include "tracer/cpython/reader.h"

bool wh_py_read_carefully(struct wh_py_window *window, const void *address, void *copy, size_t size)
{
    size_t offset = (uintptr_t)address % WH_PY_WINDOW;
    if ((uintptr_t)address < 4096)
        return false;
    if (offset + size > WH_PY_WINDOW)
        return wh_peek(address, copy, size);
    const char *start = (const char *)address - offset;
    if (window->start != start)
        window->start = wh_peek(start, window->bytes, WH_PY_WINDOW) ? start : NULL;
    if (window->start)
        memcpy(copy, window->bytes + offset, size);
    return window->start != NULL;
}
