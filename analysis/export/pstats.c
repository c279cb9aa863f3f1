/* Files for Python's pstats: a marshalled {(file, line, name): (cc, nc, tt, ct, callers)}. */
#include "analysis/export/export.h"
#include "analysis/model/each.h"
#include "analysis/output/text.h"
#include "analysis/profile/profile.h"

#include <errno.h>
#include <string.h>

enum {
    LONGEST_NAME = 160, /* in bytes, which leaves room for ids within NAME_MAX */
    LONG_DIGIT_BITS = 15,
};

static void put_bytes(GString *out, uint64_t value, int count)
{
    for (int i = 0; i < count; i++)
        g_string_append_c(out, (char)(value >> (8 * i)));
}

static void put_head(GString *out, char type, uint32_t size)
{
    g_string_append_c(out, type);
    put_bytes(out, size, 4);
}

static void put_integer(GString *out, uint64_t value)
{
    uint32_t digits = 0;
    for (uint64_t rest = value; rest; rest >>= LONG_DIGIT_BITS)
        digits++;
    put_head(out, 'l', digits);
    for (; value; value >>= LONG_DIGIT_BITS)
        put_bytes(out, value % (1U << LONG_DIGIT_BITS), 2);
}

static void put_seconds(GString *out, uint64_t time_ns)
{
    union {
        double seconds;
        uint64_t bits;
    } value = {(double)time_ns / 1e9};
    g_string_append_c(out, 'g');
    put_bytes(out, value.bits, sizeof value);
}

static void put_text(GString *out, const char *raw)
{
    g_autofree char *valid = g_utf8_make_valid(raw, -1);
    put_head(out, 'u', strlen(valid));
    g_string_append(out, valid);
}

static void put_key(GString *out, const struct wh_row *row)
{
    put_head(out, '(', 3);
    put_text(out, row->function->file);
    put_integer(out, row->line);
    put_text(out, row->function->name);
}

static void put_row(GString *out, const struct wh_row *row)
{
    put_key(out, row);
    put_head(out, '(', 5);
    put_integer(out, row->primitive_calls);
    put_integer(out, row->calls);
    put_seconds(out, row->self.ns);
    put_seconds(out, row->cumulative.ns);
    g_string_append_c(out, '{');
    WH_EACH (struct wh_caller, caller, row->callers) {
        put_key(out, caller->row);
        put_head(out, '(', 4);
        put_integer(out, caller->calls); /* a caller has its two counts the other way round */
        put_integer(out, caller->primitive_calls);
        put_seconds(out, caller->self_ns);
        put_seconds(out, caller->cumulative_ns);
    }
    g_string_append_c(out, '0');
}

static bool refuse(const char *path, GError **error)
{
    g_set_error(error, WH_ANALYSIS_ERROR, WH_ANALYSIS_SYSTEM,
                "cannot write %s: %s. For pstats, give -o a folder that you can write.", path,
                g_strerror(errno));
    return false;
}

static bool write_profile(const struct wh_profile *profile, const char *folder, const char *stem,
                          GError **error)
{
    g_autoptr(GString) out = g_string_new("{");
    WH_EACH (struct wh_row, row, profile->rows)
        put_row(out, row);
    /* pstats refuses an empty file. */
    g_autoptr(GPtrArray) nobody = g_ptr_array_new();
    struct wh_function nothing = WH_PLACEHOLDER("<nothing recorded>");
    if (!profile->rows->len)
        put_row(out, &(struct wh_row){.function = &nothing, .callers = nobody});
    g_string_append_c(out, '0');

    g_autofree char *path = g_strdup_printf("%s/%s.pstats", folder, stem);
    FILE *stream = fopen(path, "we");
    if (!stream)
        return refuse(path, error);
    bool written = fwrite(out->str, 1, out->len, stream) == out->len;
    return (fclose(stream) == 0 && written) || refuse(path, error);
}

/* The thread's name, made safe as a file's, and told apart by ids if it is taken. */
static char *claim_stem(const struct wh_thread *thread, GHashTable *taken)
{
    g_autofree char *name = g_strdelimit(wh_text_escape(thread->name), "/\\", '_');
    if (*name == '.' || *name == '-')
        *name = '_';
    if (strlen(name) > LONGEST_NAME)
        *g_utf8_find_prev_char(name, name + LONGEST_NAME) = '\0';
    char *stem = g_strdup(name);
    for (guint again = 0; !g_hash_table_add(taken, g_utf8_casefold(stem, -1)); again++) {
        g_free(stem);
        stem = again ? g_strdup_printf("%s.%u.%u", name, thread->tid, again)
                     : g_strdup_printf("%s.%u", name, thread->tid);
    }
    return stem;
}

static bool write_pstats(const struct wh_export *export, const char *folder, GError **error)
{
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return refuse(folder, error);
    struct wh_thread_stacks *const *threads = (struct wh_thread_stacks **)export->chosen->pdata;
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_hash_table_add(taken, g_strdup("all"));
    for (guint i = 0; !export->merge_threads && i < export->chosen->len; i++) {
        g_autoptr(wh_profile) profile = wh_profile_new(threads + i, 1, &export->selection);
        g_autofree char *stem = claim_stem(threads[i]->thread, taken);
        if (!write_profile(profile, folder, stem, error))
            return false;
    }
    g_autoptr(wh_profile) all = wh_profile_new(threads, export->chosen->len, &export->selection);
    return write_profile(all, folder, "all", error);
}

const struct wh_format wh_pstats_format = {
    .name = "pstats",
    .summary = "A folder of files for pstats, snakeviz and gprof2dot",
    .write_folder = write_pstats,
    .is_profile = true,
    .can_count = true,
};
