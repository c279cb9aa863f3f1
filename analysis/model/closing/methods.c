/*
 * A stripped interpreter or extension has no symbols for its built-ins, but it does have their
 * PyMethodDefs: a name, a function, flags and a docstring.
 */
#include "analysis/model/closing/closing.h"

#include <gelf.h>
#include <string.h>

enum {
    WORD = 8,
    LONGEST_NAME = 100,
    WAYS_TO_CALL = 0x8f, /* METH_VARARGS, _KEYWORDS, _NOARGS, _O and _FASTCALL */
    ALL_FLAGS = 0x3ff,
};

struct loaded_section {
    GElf_Shdr header;
    const char *bytes;
};

struct file {
    GArray *sections;     /* struct loaded_section that is loaded from the file */
    GHashTable *pointers; /* by address: the Elf64_Rela by which the loader fills that word */
    bool is_module;
};

static void take_symbols(struct file *file, Elf *elf, const GElf_Shdr *header, Elf_Data *data)
{
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(elf, header->sh_link, symbol.st_name);
        file->is_module |=
            name && symbol.st_shndx != SHN_UNDEF &&
            (g_str_has_prefix(name, "PyInit") || g_str_has_prefix(name, "PyModExport"));
    }
}

static void read_file(struct file *file, Elf *elf)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        Elf_Data *data = gelf_getshdr(section, &header) && header.sh_flags & SHF_ALLOC
                             ? elf_getdata(section, NULL)
                             : NULL;
        if (!data || !data->d_buf || data->d_size != header.sh_size)
            continue;
        if (header.sh_type == SHT_PROGBITS)
            g_array_append_vals(file->sections, &(struct loaded_section){header, data->d_buf}, 1);
        else if (header.sh_type == SHT_DYNSYM)
            take_symbols(file, elf, &header, data);
        Elf64_Rela *rows = header.sh_type == SHT_RELA ? data->d_buf : NULL;
        for (size_t i = 0; rows && i < data->d_size / sizeof *rows; i++)
            g_hash_table_insert(file->pointers, &rows[i].r_offset, &rows[i]);
    }
}

static const struct loaded_section *section_at(const struct file *file, uint64_t address)
{
    WH_EACH_IN (const struct loaded_section, section, file->sections)
        if (address - section->header.sh_addr < section->header.sh_size)
            return section;
    return NULL;
}

static uint64_t word_at(const struct loaded_section *section, uint64_t offset)
{
    uint64_t word;
    memcpy(&word, section->bytes + offset, sizeof word);
    return word;
}

static uint64_t pointer_at(const struct file *file, const struct loaded_section *section,
                           uint64_t offset)
{
    const Elf64_Rela *row =
        g_hash_table_lookup(file->pointers, &(uint64_t){section->header.sh_addr + offset});
    return !row ? word_at(section, offset) : ELF64_R_SYM(row->r_info) ? 0 : (uint64_t)row->r_addend;
}

static const char *identifier_at(const struct file *file, uint64_t address)
{
    const struct loaded_section *section = section_at(file, address);
    if (!section)
        return NULL;
    uint64_t offset = address - section->header.sh_addr, length = 0;
    const char *text = section->bytes + offset;
    uint64_t most = MIN(section->header.sh_size - offset - 1, LONGEST_NAME);
    while (length < most && (g_ascii_isalnum(text[length]) || text[length] == '_'))
        length++;
    return length && !text[length] ? text : NULL;
}

static void find_methods(const struct file *file, const struct loaded_section *data,
                         GHashTable *methods)
{
    for (uint64_t at = 0; at + 4ULL * WORD <= data->header.sh_size; at += WORD) {
        uint64_t flags = word_at(data, at + 2ULL * WORD);
        if (flags > ALL_FLAGS || !(flags & WAYS_TO_CALL))
            continue;
        uint64_t function = pointer_at(file, data, at + WORD);
        const struct loaded_section *code = section_at(file, function);
        const char *name = identifier_at(file, pointer_at(file, data, at));
        if (!name || !code || !(code->header.sh_flags & SHF_EXECINSTR))
            continue;
        /* Of aliases, such as acquire and __enter__, a short, plain name says most. */
        const char *other = g_hash_table_lookup(methods, &function);
        if (!other || (*name != '_' && (*other == '_' || strlen(name) < strlen(other))))
            g_hash_table_insert(methods, g_memdup2(&function, sizeof function), g_strdup(name));
    }
}

GHashTable *wh_methods_of(Elf *elf, bool is_interpreter)
{
    GHashTable *methods = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
    g_autoptr(GArray) sections = WH_ARRAY_OF(struct loaded_section);
    g_autoptr(GHashTable) pointers = g_hash_table_new(g_int64_hash, g_int64_equal);
    struct file file = {sections, pointers, is_interpreter};
    if (elf && gelf_getclass(elf) == ELFCLASS64)
        read_file(&file, elf);
    WH_EACH_IN (const struct loaded_section, section, sections)
        if (file.is_module && section->header.sh_flags & SHF_WRITE)
            find_methods(&file, section, methods);
    return methods;
}
