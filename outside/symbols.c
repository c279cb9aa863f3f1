#include "outside/symbols.h"

#include "outside/memory.h"

#include <fcntl.h>
#include <gelf.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_SEGMENTS = 64,
    MOST_TAGS = 1024,
    LONGEST_CHAIN = 1 << 16,
};

struct far_image {
    const char *bias; /* what its addresses are counted from */
    const char *dynamic, *unwind_index;
};

static bool read_image(const struct wh_mapping *mapping, struct far_image *image)
{
    const char *start = wh_far_address(mapping->start);
    Elf64_Ehdr header;
    if (mapping->offset || mapping->is_shared || !wh_far_read(start, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64)
        return false;
    uint64_t lowest = UINT64_MAX, dynamic = 0, index = 0;
    Elf64_Phdr segment;
    for (size_t i = 0;
         i < wh_min(header.e_phnum, MOST_SEGMENTS) &&
         wh_far_read(start + header.e_phoff + i * sizeof segment, &segment, sizeof segment);
         i++) {
        if (segment.p_type == PT_LOAD)
            lowest = wh_min(lowest, segment.p_vaddr - segment.p_offset);
        else if (segment.p_type == PT_DYNAMIC)
            dynamic = segment.p_vaddr;
        else if (segment.p_type == PT_GNU_EH_FRAME)
            index = segment.p_vaddr;
    }
    const char *bias = start - lowest;
    *image = (struct far_image){bias, dynamic ? bias + dynamic : NULL, index ? bias + index : NULL};
    return true;
}

/* glibc's loader has added the bias to these, and musl's has not. */
static const char *table_of(const struct far_image *image, int64_t tag)
{
    Elf64_Dyn entry;
    for (size_t i = 0;
         i < MOST_TAGS && wh_far_read(image->dynamic + i * sizeof entry, &entry, sizeof entry) &&
         entry.d_tag != DT_NULL;
         i++)
        if (entry.d_tag == tag)
            return entry.d_un.d_ptr >= (uintptr_t)image->bias ? wh_far_address(entry.d_un.d_ptr)
                                                              : image->bias + entry.d_un.d_ptr;
    return NULL;
}

/* The symbols among which the name must be, by the table of either sort. */
static void find_range(const struct far_image *image, const char *name, uint32_t *first,
                       uint32_t *end)
{
    const uint32_t *table = (const uint32_t *)table_of(image, DT_GNU_HASH);
    struct {
        uint32_t buckets, first_symbol, bloom_words, shift;
    } head;
    *first = 0;
    if (!wh_far_read(table, &head, sizeof head) || !head.buckets) {
        *end = wh_min(WH_FAR(uint32_t, table_of(image, DT_HASH) + sizeof(uint32_t)), LONGEST_CHAIN);
        return;
    }
    uint32_t hash = 5381;
    for (; *name; name++)
        hash = hash * 33 + (uint8_t)*name;
    const uint32_t *buckets = table + 4 + 2UL * head.bloom_words;
    const uint32_t *chain = buckets + head.buckets - head.first_symbol;
    *end = *first = WH_FAR(uint32_t, buckets + hash % head.buckets);
    while (*first && *end - *first < LONGEST_CHAIN && !(WH_FAR(uint32_t, chain + (*end)++) & 1))
        continue;
}

static const char *exported_by(const struct far_image *image, const char *name)
{
    const Elf64_Sym *symbols = (const Elf64_Sym *)table_of(image, DT_SYMTAB);
    const char *names = table_of(image, DT_STRTAB);
    uint32_t index, end;
    Elf64_Sym symbol;
    for (find_range(image, name, &index, &end);
         index < end && wh_far_read(symbols + index, &symbol, sizeof symbol); index++) {
        char its_name[64];
        wh_far_string(names + symbol.st_name, its_name, sizeof its_name);
        if (symbol.st_shndx != SHN_UNDEF && strcmp(its_name, name) == 0)
            return image->bias + symbol.st_value;
    }
    return NULL;
}

/* The program has the lowest address, and its copy of a library's variable is the one in use. */
const char *wh_far_symbol(const GArray *mappings, const char *name)
{
    const char *address = NULL;
    for (guint i = 0; i < mappings->len && !address; i++) {
        struct far_image image;
        if (read_image(&g_array_index(mappings, struct wh_mapping, i), &image) && image.dynamic)
            address = exported_by(&image, name);
    }
    return address;
}

const char *wh_far_unwind_index(const GArray *mappings, const char *address)
{
    const struct wh_mapping *first = (const struct wh_mapping *)mappings->data;
    const struct wh_mapping *mapping = wh_mapping_at(mappings, (uintptr_t)address);
    while (mapping && mapping->offset && mapping > first && mapping[-1].inode == mapping->inode)
        mapping--;
    struct far_image image;
    return mapping && read_image(mapping, &image) ? image.unwind_index : NULL;
}

/* 0 if the file has neither. */
static uint64_t address_in_file(Elf *file, const char *name, const char *section_name)
{
    size_t section_names = 0;
    elf_getshdrstrndx(file, &section_names);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL;
         (section = elf_nextscn(file, section)) && gelf_getshdr(section, &header);) {
        if (section_name &&
            !g_strcmp0(elf_strptr(file, section_names, header.sh_name), section_name))
            return header.sh_addr;
        Elf_Data *table = header.sh_type == SHT_SYMTAB ? elf_getdata(section, NULL) : NULL;
        GElf_Sym symbol;
        for (int i = 0; table && gelf_getsym(table, i, &symbol); i++)
            if (symbol.st_shndx != SHN_UNDEF &&
                !g_strcmp0(elf_strptr(file, header.sh_link, symbol.st_name), name))
                return symbol.st_value;
    }
    return 0;
}

const char *wh_far_private_symbol(pid_t pid, const GArray *mappings, const char *name,
                                  const char *section)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/exe", pid);
    g_autofree char *path = g_file_read_link(link, NULL);
    struct far_image image;
    bool is_found = false;
    for (guint i = 0; i < mappings->len && !is_found; i++) {
        const struct wh_mapping *mapping = &g_array_index(mappings, struct wh_mapping, i);
        is_found = !g_strcmp0(mapping->path, path) && read_image(mapping, &image);
    }
    int descriptor = is_found ? open(link, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return NULL;
    elf_version(EV_CURRENT);
    Elf *file = elf_begin(descriptor, ELF_C_READ, NULL);
    uint64_t address = file ? address_in_file(file, name, section) : 0;
    elf_end(file);
    close(descriptor);
    return address ? image.bias + address : NULL;
}
