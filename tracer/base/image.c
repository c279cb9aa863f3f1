#include "tracer/base/image.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

struct wh_image wh_image_of(const void *address)
{
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) != 0)
        return (struct wh_image){0};
    return (struct wh_image){found.dlfo_map_start, found.dlfo_map_end, found.dlfo_link_map};
}

static void *as_pointer(uintptr_t address)
{
    return (void *)address; // NOLINT(performance-no-int-to-ptr): ELF gives addresses as integers
}

struct wh_image wh_executable_image(void)
{
    return wh_image_of(as_pointer(getauxval(AT_PHDR)));
}

const ElfW(Phdr) * wh_image_segments(const struct wh_image *image, size_t *count)
{
    /* The executable can have gaps, and then `start` is only that of one segment. */
    if (!image->map->l_name[0]) {
        *count = getauxval(AT_PHNUM);
        return as_pointer(getauxval(AT_PHDR));
    }
    const ElfW(Ehdr) *header = (const void *)image->start;
    *count = 0;
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_phoff + header->e_phnum * sizeof(ElfW(Phdr)) > getauxval(AT_PAGESZ))
        return NULL;
    *count = header->e_phnum;
    return (const void *)(image->start + header->e_phoff);
}

struct wh_image wh_whole_image_of(const void *address)
{
    struct wh_image image = wh_image_of(address);
    size_t count = 0;
    const ElfW(Phdr) *segments = image.map ? wh_image_segments(&image, &count) : NULL;
    for (size_t i = 0; i < count; i++) {
        if (segments[i].p_type != PT_LOAD)
            continue;
        uintptr_t start = image.map->l_addr + segments[i].p_vaddr;
        image.start = as_pointer(wh_min((uintptr_t)image.start, start));
        image.end = as_pointer(wh_max((uintptr_t)image.end, start + segments[i].p_memsz));
    }
    return image;
}

static size_t round_up(size_t size, size_t alignment)
{
    return (size + alignment - 1) & ~(alignment - 1);
}

void wh_find_build_id(const char *notes, const ElfW(Phdr) * segment, char *text)
{
    size_t alignment = wh_max(segment->p_align, 4);
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment->p_memsz;) {
        const ElfW(Nhdr) *note = (const void *)(notes + at);
        size_t body = round_up(at + sizeof *note + note->n_namesz, alignment);
        at = round_up(body + note->n_descsz, alignment);
        size_t digits = 2 * (size_t)note->n_descsz;
        if (note->n_type != NT_GNU_BUILD_ID || at > segment->p_memsz || digits >= WH_BUILD_ID_SIZE)
            continue;
        for (size_t i = 0; i < digits; i++)
            text[i] = "0123456789abcdef"[(uint8_t)notes[body + i / 2] >> (i % 2 ? 0 : 4) & 15];
        text[digits] = '\0';
    }
}

void wh_image_build_id(const struct wh_image *image, char text[WH_BUILD_ID_SIZE])
{
    text[0] = '\0';
    size_t count;
    const ElfW(Phdr) *segments = wh_image_segments(image, &count);
    for (size_t i = 0; i < count; i++) {
        const char *notes = as_pointer(image->map->l_addr + segments[i].p_vaddr);
        if (segments[i].p_type == PT_NOTE && wh_image_of(notes).map == image->map)
            wh_find_build_id(notes, &segments[i], text);
    }
}

static uintptr_t dynamic_value(const struct wh_image *image, ElfW(Sxword) tag)
{
    for (const ElfW(Dyn) *entry = image->map->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

static bool is_sealed(const struct wh_image *image, uintptr_t page, uintptr_t page_size)
{
    size_t count;
    const ElfW(Phdr) *segments = wh_image_segments(image, &count);
    for (size_t i = 0; i < count; i++) {
        uintptr_t start = image->map->l_addr + segments[i].p_vaddr;
        if (segments[i].p_type == PT_GNU_RELRO)
            return page + page_size > start && page + page_size <= start + segments[i].p_memsz;
    }
    return false;
}

static bool overwrite(const struct wh_image *image, uintptr_t slot, void *value)
{
    uintptr_t page_size = getauxval(AT_PAGESZ);
    uintptr_t page = slot & ~(page_size - 1);
    if (mprotect(as_pointer(page), page_size, PROT_READ | PROT_WRITE) != 0)
        return false;
    WH_STORE(*(void **)as_pointer(slot), value);
    if (is_sealed(image, page, page_size))
        mprotect(as_pointer(page), page_size, PROT_READ);
    return true;
}

/* The slot of the first relocation for a function at or after `*position`, or 0. */
static uintptr_t next_slot(const struct wh_image *image, const char *function, size_t *position)
{
    const ElfW(Sym) *symbols = as_pointer(dynamic_value(image, DT_SYMTAB));
    const char *names = as_pointer(dynamic_value(image, DT_STRTAB));
    const ElfW(Rela) *calls = as_pointer(dynamic_value(image, DT_JMPREL));
    const ElfW(Rela) *others = as_pointer(dynamic_value(image, DT_RELA));
    size_t call_count = dynamic_value(image, DT_PLTRELSZ) / sizeof *calls;
    size_t count = call_count + dynamic_value(image, DT_RELASZ) / sizeof *others;
    while (*position < count) {
        size_t at = (*position)++;
        const ElfW(Rela) *relocation = at < call_count ? &calls[at] : &others[at - call_count];
        size_t symbol = ELF64_R_SYM(relocation->r_info);
        if (symbol && strcmp(names + symbols[symbol].st_name, function) == 0)
            return image->map->l_addr + relocation->r_offset;
    }
    return 0;
}

void *const *wh_image_binding(const struct wh_image *image, const char *function)
{
    return as_pointer(next_slot(image, function, &(size_t){0}));
}

bool wh_image_redirect(const struct wh_image *image, const char *function, void *replacement)
{
    bool redirected = false;
    size_t position = 0;
    for (uintptr_t slot; (slot = next_slot(image, function, &position));)
        redirected |= overwrite(image, slot, replacement);
    return redirected;
}

bool wh_image_skip_destructors(const struct wh_image *image)
{
    for (const ElfW(Dyn) *entry = image->map->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_FINI_ARRAYSZ)
            return overwrite(image, (uintptr_t)&entry->d_un, NULL);
    return false;
}
