#include "analysis/replay/near_names.h"

#include "analysis/error.h"
#include "analysis/model/each.h"
#include "analysis/model/numbers.h"

#include <string.h>

enum {
    MOST_MATCHES = 5,
    LONGEST_COMPARED = 128,
};

uint64_t wh_edit_distance(const char *wanted, const char *name)
{
    g_autofree char *a = g_ascii_strdown(wanted, (gssize)strnlen(wanted, LONGEST_COMPARED));
    g_autofree char *b = g_ascii_strdown(name, (gssize)strnlen(name, LONGEST_COMPARED));
    if (strstr(b, a))
        return 1;
    size_t row[LONGEST_COMPARED + 1] = {0}, length = strlen(b);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (size_t i = 0; a[i]; i++) {
        size_t corner = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t edits = MIN(row[j], row[j - 1]) + 1;
            edits = MIN(edits, corner + (a[i] != b[j - 1]));
            corner = row[j];
            row[j] = edits;
        }
    }
    return row[length];
}

static int nearest_first(const void *a, const void *b)
{
    return WH_COMPARE(((const struct wh_near_name *)a)->distance,
                      ((const struct wh_near_name *)b)->distance);
}

bool wh_refuse_name(GError **error, const char *what, const char *name, GArray *matches)
{
    g_array_sort(matches, nearest_first);
    g_autoptr(GString) list = g_string_new(NULL);
    g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
    WH_EACH_IN (const struct wh_near_name, match, matches)
        if (g_hash_table_size(listed) < MOST_MATCHES && g_hash_table_add(listed, match->name))
            g_string_append_printf(list, "\n  %s", match->name);
    g_set_error(error, WH_ANALYSIS_ERROR, WH_ANALYSIS_NO_MATCH, "The recording has no %s '%s'%s%s",
                what, name, list->len ? ". The nearest are:" : ", nor any other.", list->str);
    WH_EACH_IN (struct wh_near_name, match, matches)
        g_free(match->name);
    g_array_unref(matches);
    return false;
}
