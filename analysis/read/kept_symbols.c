#include "analysis/read/kept_symbols.h"

#include "analysis/model/each.h"
#include "analysis/model/native.h"
#include "analysis/read/kept_files.h"

#include <jansson.h>

#define FILE_NAME "symbols.json"
/* Tells the file from another of that name. */
#define FORMAT_KEY "whoheld_symbols"

void wh_kept_symbols_write(const struct wh_recording *recording, const char *folder)
{
    json_auto_t *symbols = json_object();
    WH_EACH (const struct wh_process, process, recording->processes) {
        WH_EACH_VALUE (const struct wh_function, function, process->native.functions) {
            g_autofree char *key = wh_symbol_key(function);
            if (function->has_symbol || function->is_method)
                json_object_set_new(symbols, key,
                                    json_pack("{ss sb}", "name",
                                              function->has_symbol ? function->name : "", "method",
                                              function->is_method));
        }
    }
    if (!json_object_size(symbols))
        return;
    json_auto_t *root = json_pack("{si sO}", FORMAT_KEY, 1, "symbols", symbols);
    g_autofree char *text = json_dumps(root, JSON_SORT_KEYS);
    g_autofree char *path = g_build_filename(folder, FILE_NAME, NULL);
    if (text)
        g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0660, NULL);
}

void wh_kept_symbols_read(const char *const *folders, struct wh_builder *builder)
{
    g_autoptr(GPtrArray) paths = wh_kept_files(folders, FILE_NAME);
    WH_EACH (const char, path, paths) {
        json_auto_t *root = json_load_file(path, 0, NULL);
        json_t *symbols =
            json_object_get(root, FORMAT_KEY) ? json_object_get(root, "symbols") : NULL;
        const char *key, *name;
        json_t *symbol;
        json_object_foreach (symbols, key, symbol) {
            int is_method;
            if (json_unpack(symbol, "{ss sb}", "name", &name, "method", &is_method) == 0)
                wh_builder_symbol(builder, key, name, is_method);
        }
    }
}
