/* Rust's symbols, which C++'s demangler does not know, or leaves a hash on. */
#include "analysis/model/closing/closing.h"

#include <stdlib.h>
#include <string.h>

/* A plain path, or an inherent method: "_RNvCs1a_3std4park". NULL for generics and traits. */
static char *path_of(const char *at)
{
    g_autoptr(GString) path = g_string_new(NULL);
    while (*at && *at != '.') {
        if (g_ascii_isdigit(*at)) {
            char *name;
            size_t length = strtoul(at, &name, 10);
            name += *name == '_';
            if (!length || length > strlen(name))
                return NULL;
            g_string_append_printf(path, "%s%.*s", path->len ? "::" : "", (int)length, name);
            at = name + length;
        } else if ((*at == 's' || *at == 'B') && strchr(at, '_')) {
            at = strchr(at, '_') + 1; /* a hash, or a reference to an earlier part */
        } else if (*at == 'N' && g_ascii_islower(at[1])) {
            at += 2;
        } else if (*at == 'M' || (*at == 'C' && !path->len)) {
            at++;
        } else {
            return NULL;
        }
    }
    return path->len ? g_strdup(path->str) : NULL;
}

char *wh_rust_name(const char *symbol)
{
    static const size_t HASH_DIGITS = 16;
    if (g_str_has_prefix(symbol, "_R"))
        return path_of(symbol + strlen("_R"));
    const char *hash = g_strrstr(symbol, "::h");
    return hash && strspn(hash + strlen("::h"), "0123456789abcdef") == HASH_DIGITS
               ? g_strndup(symbol, (size_t)(hash - symbol))
               : NULL;
}
