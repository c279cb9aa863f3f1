/* Source lines, from files that are still as they were when their process began. */
#include "analysis/model/source.h"

#include "analysis/model/encoding.h"
#include "analysis/model/freshness.h"
#include "analysis/model/literals.h"
#include "analysis/model/model.h"

#include <string.h>
#include <sys/stat.h>

enum {
    LARGEST_FILE = 8 << 20
};

static bool is_readable(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0 &&
           status.st_size <= LARGEST_FILE;
}

static bool has_extension(const char *path, const char *const *extensions)
{
    g_autofree char *name = g_ascii_strdown(strrchr(path, '/') ?: path, -1);
    return g_strv_contains(extensions, strrchr(name, '.') ?: "");
}

/* Template engines give their code the name of a file that is all text. */
static char *blank(const char *path, const char *text, bool is_native)
{
    static const char *const python[] = {"", ".py", ".pyw", ".wsgi", NULL};
    static const char *const c[] = {".c",   ".h",   ".cc",  ".hh",  ".cpp", ".hpp",
                                    ".cxx", ".hxx", ".inc", ".inl", ".tcc", NULL};
    if (is_native)
        return has_extension(path, c) ? wh_blank_c(text) : NULL;
    return has_extension(path, python) || g_str_has_prefix(text, "#!") ? wh_blank_python(text)
                                                                       : NULL;
}

static GPtrArray *split_lines(const char *text)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *copy = g_strdup(text);
    for (char *rest = copy; rest;)
        g_ptr_array_add(lines, g_strstrip(g_strdup(strsep(&rest, "\n"))));
    return lines;
}

static GPtrArray *read_lines(const struct wh_function *function, const char *path, bool blanked)
{
    g_autofree char *bytes = NULL;
    if (!is_readable(path) || !g_file_get_contents(path, &bytes, NULL, NULL))
        return split_lines(NULL);
    bool is_native = function->provenance == WH_CODE_NATIVE;
    g_autofree char *plain = wh_plain_source(bytes);
    g_autofree char *text = is_native ? g_strdup(plain) : wh_decode_python(plain);
    g_autofree char *safe = blanked && text ? blank(path, text, is_native) : NULL;
    return split_lines(blanked ? safe : text ?: plain);
}

static GPtrArray *shared_lines(const struct wh_function *function, const char *path, bool blanked)
{
    GHashTable *sources = function->process->recording->sources;
    g_autofree char *key = g_strdup_printf("%d all %s", blanked, path);
    GPtrArray *lines = g_hash_table_lookup(sources, key);
    if (!lines) {
        lines = read_lines(function, path, blanked);
        g_hash_table_insert(sources, g_steal_pointer(&key), lines);
    }
    return lines;
}

static const char *line_of(const struct wh_stack *frame, bool blanked)
{
    if (!frame || !frame->line)
        return NULL;
    const struct wh_function *function = frame->function;
    GHashTable *sources = function->process->recording->sources;
    const struct wh_process *process = function->process;
    g_autofree char *path = g_build_filename(
        process->root, g_path_is_absolute(function->file) ? "" : process->directory, function->file,
        NULL);
    /* Processes that began at different times may differ over a file, but they share its lines. */
    g_autofree char *own_key = g_strdup_printf("%d %u %s", blanked, function->process->index, path);
    GPtrArray *lines = g_hash_table_lookup(sources, own_key);
    if (!lines) {
        /* A cell is not blanked, since its report stands in the same notebook. */
        lines = function->text ? split_lines(function->text)
                : wh_predates_process(path, function->process)
                    ? g_ptr_array_ref(shared_lines(function, path, blanked))
                    : g_ptr_array_new();
        g_hash_table_insert(sources, g_steal_pointer(&own_key), lines);
    }
    if (function->provenance != WH_CODE_NATIVE && !wh_defines(lines, function))
        return NULL;
    const char *line = frame->line <= lines->len ? lines->pdata[frame->line - 1] : "";
    return *line ? line : NULL;
}

const char *wh_stack_source(const struct wh_stack *frame)
{
    return line_of(frame, false);
}

bool wh_stack_is_verbatim(const struct wh_stack *frame)
{
    return frame && frame->function->process->recording->options.verbatim;
}

const char *wh_stack_quote(const struct wh_stack *frame)
{
    return line_of(frame, !wh_stack_is_verbatim(frame));
}
