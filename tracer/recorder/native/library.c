#include "tracer/recorder/native/library.h"

#include "tracer/base/peek.h"
#include "tracer/cpython/reader.h"

#include <dlfcn.h>

enum {
    LIBRARY_BITS = 6,
    MOST_SEGMENTS = 32,
};

static uint64_t looks;

static bool read_path(const char *text, char *copy, size_t size)
{
    struct wh_py_window window;
    window.start = NULL;
    for (size_t i = 0; i < size && wh_py_read(&window, text + i, copy + i, 1); i++)
        if (!copy[i])
            return true;
    return false;
}

static void read_build_id(struct wh_library *library, const char *start)
{
    ElfW(Ehdr) header;
    ElfW(Phdr) segments[MOST_SEGMENTS];
    _Alignas(8) char notes[512];
    if (!wh_peek(start, &header, sizeof header) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
        header.e_phnum > MOST_SEGMENTS ||
        !wh_peek(start + header.e_phoff, segments, header.e_phnum * sizeof *segments))
        return;
    for (ElfW(Phdr) *segment = segments; segment < segments + header.e_phnum; segment++) {
        segment->p_memsz = wh_min(segment->p_memsz, sizeof notes);
        // NOLINTNEXTLINE(performance-no-int-to-ptr): ELF gives addresses as integers
        const void *place = (const void *)(library->bias + segment->p_vaddr);
        if (segment->p_type == PT_NOTE && wh_peek(place, notes, segment->p_memsz))
            wh_find_build_id(notes, segment, library->build_id);
    }
}

static bool learn(struct wh_library *library, const struct dl_find_object *found)
{
    struct link_map map;
    *library = (struct wh_library){
        .unwind_index = found->dlfo_eh_frame,
        .is_interpreter = found->dlfo_link_map == wh_py.image.map,
        .is_tracer = found->dlfo_link_map == wh_image_of(&looks).map,
    };
    if (!wh_peek(found->dlfo_link_map, &map, sizeof map) ||
        !read_path(map.l_name, library->path, sizeof library->path))
        return false;
    library->bias = map.l_addr;
    /* Only the executable may be read by pointer. Another with no name is being unloaded. */
    if (found->dlfo_link_map == wh_executable_image().map) {
        wh_image_build_id(&(struct wh_image){.map = found->dlfo_link_map}, library->build_id);
        return true;
    }
    read_build_id(library, found->dlfo_map_start);
    return *library->path;
}

static uint64_t find(const char *address, struct dl_find_object *found)
{
    if (_dl_find_object((void *)address, found) != 0)
        return 0;
    return wh_mix(wh_mix((uintptr_t)found->dlfo_link_map, (uintptr_t)found->dlfo_eh_frame),
                  (uintptr_t)found->dlfo_map_end);
}

/* Another file can come to lie exactly where one was, so a hit is checked against the file. */
static bool is_same(const struct wh_library *library, const struct dl_find_object *found)
{
    struct wh_library now;
    return learn(&now, found) && strcmp(now.path, library->path) == 0 &&
           strcmp(now.build_id, library->build_id) == 0;
}

void wh_libraries_doubt(void)
{
    looks++;
}

const struct wh_library *wh_library_at(const char *address)
{
    static struct known {
        uint64_t place, checked_at;
        struct wh_library library;
    } libraries[1 << LIBRARY_BITS];
    static uint64_t learned;

    struct dl_find_object found;
    uint64_t place = find(address, &found);
    if (!place)
        return NULL;
    struct known *known = &libraries[place >> (64 - LIBRARY_BITS)];
    struct wh_library *library = &known->library;
    bool is_known =
        known->place == place && (known->checked_at == looks || library->is_interpreter ||
                                  library->is_tracer || is_same(library, &found));
    known->checked_at = looks;
    if (is_known)
        return library;
    known->place = learn(library, &found) && find(address, &found) == place ? place : 0;
    library->key = wh_mix(place, ++learned);
    return known->place ? library : NULL;
}
