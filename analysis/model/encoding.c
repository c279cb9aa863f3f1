#include "analysis/model/encoding.h"

#include <glib.h>
#include <stdbool.h>

char *wh_plain_source(const char *bytes)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (g_str_has_prefix(bytes, byte_order_mark))
        bytes += sizeof byte_order_mark - 1;
    GString *text = g_string_new(NULL);
    for (; *bytes; bytes++) {
        if (bytes[0] != '\r' || bytes[1] != '\n')
            g_string_append_c(text, *bytes == '\r' ? '\n' : *bytes);
    }
    return g_string_free(text, false);
}

/* As in PEP 263. CPython takes any name that begins like these two for them. */
static char *declared_encoding(const char *source)
{
    g_autoptr(GRegex) declaration =
        g_regex_new("(?:[ \\t\\f]*(?:#[^\\n]*)?\\n)??[ \\t\\f]*#[^\\n]*?coding[:=][ \\t]*"
                    "(?i:iso[-_](?=latin))?((?i:utf[-_]8|latin[-_]1)(?=[-_])|[-\\w.]+)",
                    G_REGEX_RAW | G_REGEX_ANCHORED, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(declaration, source, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

static char *convert(const char *source, const char *encoding)
{
    g_autofree char *converted = g_convert(source, -1, "UTF-8", encoding, NULL, NULL, NULL);
    g_autofree char *backslash = g_convert("\\", -1, "UTF-8", encoding, NULL, NULL, NULL);
    if (!converted || !backslash)
        return NULL;
    /* For iconv, Shift JIS has a yen sign where Python reads a backslash. */
    GString *text = g_string_new(converted);
    g_string_replace(text, backslash, "\\", 0);
    return g_string_free(text, false);
}

char *wh_decode_python(const char *source)
{
    g_autofree char *encoding = declared_encoding(source);
    if (!encoding)
        return g_strdup(source);
    /* Python's euc_jp and latin-1 are iconv's euc-jp and latin1. */
    g_autoptr(GString) joined = g_string_new(g_strdelimit(encoding, "_", '-'));
    g_string_replace(joined, "-", "", 0);
    return convert(source, encoding) ?: convert(source, joined->str);
}
