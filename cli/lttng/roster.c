#include "cli/lttng/roster.h"

#include "cli/lttng/call.h"
#include "outside/proc.h"

#include <lttng/lttng.h>
#include <unistd.h>

/* The name is whoheld-ROOT-OWNER-START-NAMESPACE; the last three tell a reused pid apart. */
enum {
    ROOT,
    OWNER,
    START,
    NAMESPACE,
    NUMBERS,
};

#define PREFIX "whoheld-"

char *wh_roster_new_name(pid_t root)
{
    struct wh_proc self = {0};
    wh_proc_read(getpid(), &self);
    return g_strdup_printf(PREFIX "%d-%d-%" G_GUINT64_FORMAT "-%" G_GUINT64_FORMAT, root, getpid(),
                           self.start, wh_proc_namespace(getpid()));
}

static bool parse_name(const char *name, guint64 numbers[NUMBERS])
{
    if (!g_str_has_prefix(name, PREFIX))
        return false;
    g_auto(GStrv) parts = g_strsplit(name + strlen(PREFIX), "-", 0);
    bool valid = g_strv_length(parts) == NUMBERS;
    for (int i = 0; valid && i < NUMBERS; i++)
        valid = g_ascii_string_to_unsigned(parts[i], 10, 0, G_MAXUINT64, &numbers[i], NULL);
    return valid;
}

static int list(const void *argument G_GNUC_UNUSED, GString *reply)
{
    struct lttng_session *sessions = NULL;
    int count = lttng_list_sessions(&sessions);
    for (int i = 0; i < count; i++) {
        guint64 numbers[NUMBERS];
        if (!parse_name(sessions[i].name, numbers) ||
            numbers[NAMESPACE] != wh_proc_namespace(getpid()))
            continue;
        struct wh_proc owner;
        struct wh_listed_session listed = {
            .owner = (pid_t)numbers[OWNER],
            .root = (pid_t)numbers[ROOT],
            .abandoned =
                !wh_proc_read((pid_t)numbers[OWNER], &owner) || owner.start != numbers[START],
        };
        g_strlcpy(listed.name, sessions[i].name, sizeof listed.name);
        g_strlcpy(listed.folder, sessions[i].path, sizeof listed.folder);
        g_string_append_len(reply, (const char *)&listed, sizeof listed);
    }
    return count;
}

GArray *wh_roster_list(GError **error)
{
    g_autoptr(GString) reply = g_string_new(NULL);
    if (!wh_call("list LTTng's sessions", list, NULL, reply, error))
        return NULL;
    GArray *roster = g_array_new(false, false, sizeof(struct wh_listed_session));
    return g_array_append_vals(roster, reply->str, reply->len / sizeof(struct wh_listed_session));
}
