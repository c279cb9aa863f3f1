/* Names native code and variables from the libraries on this machine, if they are the same. */
#include "analysis/model/closing/closing.h"

#include "analysis/model/native.h"

#include <elfutils/libdwfl.h>
#include <inttypes.h>
#include <string.h>

/* From libstdc++, which has no header for C. It returns NULL for what is not a mangled name. */
char *demangle(const char *mangled, char *room, size_t *size,
               int *status) __asm__("__cxa_demangle");

struct symbol {
    const char *name, *file; /* either may be NULL */
    uint32_t line;
};

struct library {
    Dwfl *session;
    Dwfl_Module *module; /* NULL if the file is gone, or another build */
    GHashTable *symbols; /* by address: a look-up reads the whole symbol table */
    GHashTable *methods; /* NULL until they are needed */
};

static void free_library(void *pointer)
{
    struct library *library = pointer;
    dwfl_end(library->session);
    g_hash_table_unref(library->symbols);
    g_clear_pointer(&library->methods, g_hash_table_unref);
    g_free(library);
}

static bool has_build_id(Dwfl_Module *module, const char *wanted)
{
    const unsigned char *bits = NULL;
    GElf_Addr address;
    dwfl_module_getelf(module, &address);
    int length = dwfl_module_build_id(module, &bits, &address);
    g_autoptr(GString) hex = g_string_new(NULL);
    for (int i = 0; i < length; i++)
        g_string_append_printf(hex, "%02x", bits[i]);
    return g_ascii_strcasecmp(hex->str, wanted) == 0;
}

static struct library *open_library(const struct wh_function *function)
{
    /* Unlike libdw's standard search for debugging files, this one never asks a server. */
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_build_id_find_debuginfo};

    struct library *library = g_new0(struct library, 1);
    library->symbols = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    g_autofree char *path =
        g_path_is_absolute(function->library)
            ? g_strdup(function->library)
            : g_build_filename(function->process->directory, function->library, NULL);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return library;
    library->session = dwfl_begin(&callbacks);
    Dwfl_Module *module = dwfl_report_elf(library->session, "", path, -1, 0, true);
    dwfl_report_end(library->session, NULL, NULL);
    if (module && has_build_id(module, function->build_id))
        library->module = module;
    return library;
}

static struct symbol look_up(Dwfl_Module *module, const struct wh_function *function,
                             bool with_line)
{
    struct wh_recording *recording = function->process->recording;
    struct symbol found = {0};
    GElf_Off offset;
    GElf_Sym symbol;
    const char *name =
        dwfl_module_addrinfo(module, function->address, &offset, &symbol, NULL, NULL, NULL);
    if (name && offset < symbol.st_size) {
        /* Without the prefix, a C function named "f" would be read as the type float. */
        g_autofree char *plain =
            g_str_has_prefix(name, "_Z") ? demangle(name, NULL, NULL, NULL) : NULL;
        g_autofree char *rust = wh_rust_name(plain ?: name);
        name = rust ?: plain ?: name;
        bool within_variable = offset && GELF_ST_TYPE(symbol.st_info) == STT_OBJECT;
        g_autofree char *member = g_strdup_printf("%s+%" PRIu64, name, (uint64_t)offset);
        found.name = wh_intern(recording, within_variable ? member : name);
    }
    Dwfl_Line *row = with_line ? dwfl_module_getsrc(module, function->address) : NULL;
    int line = 0;
    const char *file = row ? dwfl_lineinfo(row, NULL, &line, NULL, NULL, NULL) : NULL;
    if (file && line > 0) {
        const char *folder = g_path_is_absolute(file) ? NULL : dwfl_line_comp_dir(row);
        g_autofree char *path = g_build_filename(folder ?: "", file, NULL);
        found.file = wh_intern(recording, path);
        found.line = (uint32_t)line;
    }
    return found;
}

GHashTable *wh_libraries_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_library);
}

static struct library *library_of(GHashTable *libraries, const struct wh_function *function)
{
    char *key = g_strconcat(function->build_id, " ", function->library, NULL);
    struct library *library = g_hash_table_lookup(libraries, key);
    if (library)
        g_free(key);
    else
        g_hash_table_insert(libraries, key, library = open_library(function));
    return library;
}

static const struct symbol *symbol_of(struct library *library, struct wh_function *function,
                                      bool with_line)
{
    struct symbol *symbol = g_hash_table_lookup(library->symbols, &function->address);
    if (!symbol) {
        symbol = g_new0(struct symbol, 1);
        if (library->module)
            *symbol = look_up(library->module, function, with_line);
        g_hash_table_insert(library->symbols, &function->address, symbol);
    }
    return symbol;
}

static void set_name(struct wh_function *function, const char *name)
{
    g_autofree char *address = g_strdup_printf("0x%" PRIx64, function->address);
    function->has_symbol = name && *name;
    function->name = function->qualname =
        wh_intern(function->process->recording, function->has_symbol ? name : address);
}

void wh_name_native(GHashTable *libraries, struct wh_function *function)
{
    function->library = function->file;
    const struct symbol *symbol = symbol_of(library_of(libraries, function), function, true);
    set_name(function, symbol->name);
    function->file = symbol->file ?: function->library;
    function->first_line = symbol->line;
}

/* Without what compilers and glibc add: "deflate.cold", "f() [clone .isra.0]", "__GI_poll@V2". */
static char *plain_name(const char *name)
{
    if (!name)
        return NULL;
    if (g_str_has_prefix(name, "__GI_"))
        name += strlen("__GI_");
    const char *clone = strstr(name, " [clone ");
    size_t length = clone ? (size_t)(clone - name) : strcspn(name, strchr(name, '(') ? "@" : "@.");
    return g_strndup(name, length);
}

void wh_name_unwound(const struct wh_closing *closing, struct wh_function *function)
{
    function->library = function->file;
    if (g_path_is_absolute(function->file)) {
        g_autofree char *path = g_canonicalize_filename(function->file, NULL);
        function->file = wh_intern(function->process->recording, path);
    }
    g_autofree char *key = wh_symbol_key(function);
    const struct wh_kept_symbol *kept = g_hash_table_lookup(closing->ledger->ledgers->symbols, key);
    if (kept) {
        function->is_method = kept->is_method;
        set_name(function, kept->name);
        return;
    }
    struct library *library = library_of(closing->libraries, function);
    if (library->module && !library->methods)
        library->methods = wh_methods_of(dwfl_module_getelf(library->module, &(GElf_Addr){0}),
                                         function->is_interpreter);
    const char *method =
        library->methods ? g_hash_table_lookup(library->methods, &function->address) : NULL;
    function->is_method = method != NULL;
    g_autofree char *name = plain_name(symbol_of(library, function, false)->name ?: method);
    set_name(function, name);
}
