#include "cli/process/preload.h"

#include "cli/carried.h"
#include "cli/error.h"
#include "cli/runtime_folder.h"
#include "outside/proc.h"
#include "probes/provider.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* The dynamic loader splits LD_PRELOAD at these, with no way to quote them. */
#define SEPARATORS " :"

static char *library_folder(GError **error)
{
    g_autofree char *executable = g_file_read_link("/proc/self/exe", error);
    if (!executable)
        return NULL;
    g_autofree char *bin = g_path_get_dirname(executable);
    g_autofree char *folder = g_canonicalize_filename(wh_carried_folder() ?: "../lib", bin);
    static const char *const files[] = {WH_PRELOAD_FILE, WH_PROVIDER_FILE, WH_CONSUMERD_FILE};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *path = g_build_filename(folder, files[i], NULL);
        if (access(path, R_OK) != 0) {
            g_set_error(error, WH_CLI_ERROR, WH_CLI_FAILED,
                        "cannot read %s: %s. Build or install whoheld again, and keep its bin and "
                        "%s folders side by side.",
                        path, g_strerror(errno), wh_carried_folder() ? "libexec" : "lib");
            return NULL;
        }
    }
    return g_steal_pointer(&folder);
}

/* The link stays, for descendants that outlive the recording and go on to exec. */
static char *plain_alias(const char *folder, GError **error)
{
    g_autofree char *parent = wh_runtime_folder(error);
    if (!parent)
        return NULL;
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, folder, -1);
    g_autofree char *alias = g_strdup_printf("%s/lib-%.16s", parent, digest);
    if (symlink(folder, alias) == 0 || errno == EEXIST)
        return g_steal_pointer(&alias);
    g_set_error(error, WH_CLI_ERROR, WH_CLI_FAILED,
                "LD_PRELOAD cannot carry the path %s, and making the link %s failed: %s. Move "
                "whoheld to a path without spaces or colons.",
                folder, alias, g_strerror(errno));
    return NULL;
}

char *wh_preload_path(const char *file, GError **error)
{
    g_autofree char *folder = library_folder(error);
    if (!folder)
        return NULL;
    g_autofree char *plain =
        strpbrk(folder, SEPARATORS) ? plain_alias(folder, error) : g_strdup(folder);
    return plain ? g_build_filename(plain, file, NULL) : NULL;
}

bool wh_preload_check_same_lttng(pid_t pid, GError **error)
{
    g_autofree char *maps = wh_proc_file(pid, "maps", NULL, NULL);
    g_auto(GStrv) parts = g_regex_split_simple(
        " (/.*?|)(" WH_CARRIED_FOLDER "|/lib)/" WH_PRELOAD_FILE, maps ?: "", G_REGEX_RAW, 0);
    if (g_strv_length(parts) < 3)
        return true;
    bool is_wheels = g_str_equal(parts[2], WH_CARRIED_FOLDER);
    return is_wheels == (wh_carried_folder() != NULL) ||
           wh_fail(error, WH_CLI_FAILED,
                   "process %d has the library of another whoheld, which uses %s LTTng. Use that "
                   "one's command: %s/bin/whoheld",
                   pid, is_wheels ? "its wheel's own" : "the system's", parts[1]);
}

char *wh_preload_list(const char *library)
{
    const char *current = g_getenv("LD_PRELOAD");
    g_auto(GStrv) paths = g_strsplit_set(current ? current : "", SEPARATORS, 0);
    GString *list = g_string_new(NULL);
    for (char **path = paths; *path; path++) {
        g_autofree char *file = g_path_get_basename(*path);
        if (**path && strcmp(file, WH_PRELOAD_FILE) != 0)
            g_string_append_printf(list, "%s:", *path);
    }
    return g_string_free(g_string_append(list, library), false);
}
