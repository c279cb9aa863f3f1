#include "analysis/pattern.h"

GRegex *wh_pattern_new(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autofree char *plain = g_regex_escape_string(valid, -1);
    g_autofree char *either = g_strconcat(valid, "|", plain, NULL);
    g_autoptr(GRegex) alone = g_regex_new(valid, 0, 0, NULL);
    GRegex *regex = alone ? g_regex_new(either, G_REGEX_CASELESS, 0, NULL) : NULL;
    return regex ?: g_regex_new(plain, G_REGEX_CASELESS, 0, NULL);
}

bool wh_pattern_matches(const GRegex *pattern, const char *raw)
{
    g_autofree char *valid = g_utf8_make_valid(raw, -1);
    return pattern && g_regex_match(pattern, valid, 0, NULL);
}
