#include "tracer/cpython/layout.h"

#include <string.h>

struct wh_py_layout wh_py_layout;

static const struct wh_py_layout layouts[] = {
#include "tracer/cpython/layouts.inc"
};

/* The start of _Py_DebugOffsets, which opens _PyRuntime from 3.13 on. */
struct published_header {
    char cookie[8];
    uint64_t version;
    uint64_t free_threaded;
};

#define PREFER_PUBLISHED(name)  \
    if (layout->published.name) \
        wh_py_layout.at.name =  \
            (int)*(const uint64_t *)((const char *)runtime + layout->published.name);

bool wh_py_layout_select(int minor, const void *runtime)
{
    const struct published_header *header = runtime;
    bool publishes = header && memcmp(header->cookie, "xdebugpy", sizeof header->cookie) == 0;
    bool free_threaded = publishes && header->free_threaded;
    wh_py_layout.free_threaded = free_threaded;
    if (!runtime || publishes != (minor >= 13))
        return false;

    for (const struct wh_py_layout *layout = layouts; layout < layouts + WH_LENGTH(layouts);
         layout++) {
        if (layout->minor == minor && layout->free_threaded == free_threaded) {
            wh_py_layout = *layout;
            WH_PY_OFFSETS(PREFER_PUBLISHED)
            return true;
        }
    }
    return false;
}
