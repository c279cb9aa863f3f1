/* The loaded ELF files, as the recorder may know them: another thread can unload one at any time.
 */
#pragma once

#include "tracer/base/image.h"

struct wh_library {
    uint64_t key; /* of this file at this place */
    uintptr_t bias;
    const char *unwind_index; /* its .eh_frame_hdr, or NULL */
    bool is_interpreter, is_tracer;
    char path[512];
    char build_id[WH_BUILD_ID_SIZE];
};

/* NULL for an address in none. Good until the next call. */
const struct wh_library *wh_library_at(const char *address);
/* Has each be checked again at its next use. */
void wh_libraries_doubt(void);
