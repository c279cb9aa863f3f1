#include "cli/process/family.h"

#include <unistd.h>

struct wh_family *wh_family_new(pid_t root, const char *mark)
{
    struct wh_family *family = g_new(struct wh_family, 1);
    *family = (struct wh_family){
        .members = g_array_new(false, false, sizeof(struct wh_proc)),
        .strangers = g_hash_table_new(NULL, NULL),
        .mark = g_strdup(mark),
    };
    struct wh_proc proc;
    if (wh_proc_read(root, &proc))
        g_array_append_val(family->members, proc);
    wh_family_update(family);
    return family;
}

void wh_family_free(struct wh_family *family)
{
    g_array_unref(family->members);
    g_hash_table_unref(family->strangers);
    g_free(family->mark);
    g_free(family);
}

static bool is_member(const struct wh_family *family, pid_t pid)
{
    for (guint i = 0; i < family->members->len; i++) {
        if (g_array_index(family->members, struct wh_proc, i).pid == pid)
            return true;
    }
    return false;
}

/* What the Python module starts is a child for a moment, and no part of the program. */
#define OWN_MARK "WHOHELD_OWN=1"

static bool has_mark(pid_t pid, const char *mark)
{
    g_auto(GStrv) environment = mark ? wh_proc_strings(pid, "environ") : NULL;
    return mark && g_strv_contains((const char *const *)environment, mark);
}

/* Moves the newcomers that belong into the family. They come in any order. */
static void adopt(struct wh_family *family, GArray *newcomers)
{
    for (guint before = G_MAXUINT; newcomers->len < before;) {
        before = newcomers->len;
        for (guint i = before; i-- > 0;) {
            struct wh_proc proc = g_array_index(newcomers, struct wh_proc, i);
            if (is_member(family, proc.parent) && !has_mark(proc.pid, OWN_MARK)) {
                g_array_append_val(family->members, proc);
                g_array_remove_index_fast(newcomers, i);
            }
        }
    }
}

void wh_family_update(struct wh_family *family)
{
    for (guint i = family->members->len; i-- > 0;) {
        if (!wh_proc_is_alive(&g_array_index(family->members, struct wh_proc, i)))
            g_array_remove_index(family->members, i);
    }

    g_autoptr(GHashTable) known = family->strangers;
    family->strangers = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) pids = wh_proc_list();
    g_autoptr(GArray) newcomers = g_array_new(false, false, sizeof(struct wh_proc));
    for (guint i = 0; i < pids->len; i++) {
        pid_t pid = g_array_index(pids, pid_t, i);
        struct wh_proc proc;
        if (pid == getpid() || is_member(family, pid))
            continue;
        g_hash_table_add(family->strangers, GINT_TO_POINTER(pid));
        if (!g_hash_table_contains(known, GINT_TO_POINTER(pid)) && wh_proc_read(pid, &proc))
            g_array_append_val(has_mark(pid, family->mark) ? family->members : newcomers, proc);
    }
    adopt(family, newcomers);
}
