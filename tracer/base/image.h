/* Which loaded ELF file an address lies in, found without the loader's lock. */
#pragma once

#include "tracer/base/common.h"

#include <link.h>

struct wh_image {
    const char *start;
    const char *end;
    const struct link_map *map; /* NULL if the address is in none */
};

enum {
    WH_BUILD_ID_SIZE = 65
};

struct wh_image wh_image_of(const void *address);
struct wh_image wh_executable_image(void);
/* The same, but sure to span every segment: an optimised executable can have gaps. */
struct wh_image wh_whole_image_of(const void *address);

static inline bool wh_image_has(const struct wh_image *image, const void *address)
{
    return (const char *)address >= image->start && (const char *)address < image->end;
}

/* The image's program headers, or NULL. */
const ElfW(Phdr) * wh_image_segments(const struct wh_image *image, size_t *count);
/* In hexadecimal; empty if there is none. */
void wh_image_build_id(const struct wh_image *image, char text[WH_BUILD_ID_SIZE]);
/* The same from a segment of notes, or a copy of one. Leaves the text alone if there is none. */
void wh_find_build_id(const char *notes, const ElfW(Phdr) * segment, char *text);
/* Keeps the loader from running the image's destructors at exit. False if it could not. */
bool wh_image_skip_destructors(const struct wh_image *image);
/* Where the image keeps the address of a function that it calls, or NULL. */
void *const *wh_image_binding(const struct wh_image *image, const char *function);
/* Points the image's own calls of a function elsewhere. Returns false if it makes none. */
bool wh_image_redirect(const struct wh_image *image, const char *function, void *replacement);
