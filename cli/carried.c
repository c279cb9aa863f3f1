#include "cli/carried.h"

#include <dlfcn.h>
#include <glib.h>
#include <lttng/lttng.h>

static char *folder, *name;

/* By the LTTng that was loaded, since a wheel and a CMake install can share a prefix. */
static void look(void)
{
    Dl_info library;
    if (name || !dladdr(lttng_strerror(-LTTNG_ERR_UNK), &library))
        return;
    g_autofree char *path = g_canonicalize_filename(library.dli_fname, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    g_autofree char *file = g_build_filename(parent, "lttng-name", NULL);
    if (g_file_get_contents(file, &name, NULL, NULL))
        folder = g_steal_pointer(&parent);
}

const char *wh_carried_folder(void)
{
    look();
    return folder;
}

const char *wh_lttng_name(void)
{
    look();
    return name ?: "lttng";
}
