#include "cli/recording/spare_metadata.h"

#include "analysis/model/each.h"
#include "analysis/read/metadata.h"
#include "cli/lttng/call.h"
#include "cli/process/family.h"
#include "cli/process/preload.h"
#include "cli/recording/pieces.h"
#include "probes/provider.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

/* LTTng names a process's folder after it. */
#define MODEL "whoheld-model"

struct model {
    const struct wh_session_plan *plan;
    const char *provider;
};

static bool all_use(pid_t root, const char *provider)
{
    g_autofree char *path = realpath(provider, NULL);
    /* A file that has been replaced has " (deleted)" after its path. */
    g_autofree char *line_end = g_strconcat(" ", path, "\n", NULL);
    g_autoptr(wh_family) family = wh_family_new(root, NULL);
    WH_EACH_IN (struct wh_proc, member, family->members) {
        if (wh_proc_has_mapped(member->pid, "/" WH_PROVIDER_FILE) &&
            !wh_proc_has_mapped(member->pid, line_end))
            return false;
    }
    return true;
}

/* The consumer has the file open, and fills it when this process ends, wherever it is by then. */
static void set_own_metadata_aside(const char *ctf)
{
    g_autofree char *spare = g_build_filename(ctf, WH_SPARE_METADATA_FILE, NULL);
    g_autoptr(GPtrArray) pieces = wh_pieces_list_open(ctf);
    g_autofree char *own = g_strdup_printf(MODEL "-%d-", getpid());
    WH_EACH (struct wh_piece, piece, pieces) {
        g_autofree char *metadata = g_build_filename(piece->path, "metadata", NULL);
        if (g_str_has_prefix(piece->process, own) && rename(metadata, spare) == 0)
            wh_tree_remove(piece->path);
    }
}

/* Joins the session as a process that has the provider, and emits nothing. */
static int be_model(const void *argument, GString *reply G_GNUC_UNUSED)
{
    const struct model *model = argument;
    const struct wh_session_plan *plan = model->plan;
    g_autoptr(GArray) nobody = g_array_new(false, false, sizeof(pid_t));
    g_autoptr(GArray) self = g_array_new(false, false, sizeof(pid_t));
    g_array_append_vals(self, &(pid_t){getpid()}, 1);
    if (plan->by_pid)
        wh_session_track(plan->name, self, nobody, NULL);
    prctl(PR_SET_NAME, MODEL);
    g_unsetenv("LTTNG_UST_REGISTER_TIMEOUT");
    if (dlopen(model->provider, RTLD_NOW))
        set_own_metadata_aside(plan->folder);
    if (plan->by_pid)
        wh_session_track(plan->name, nobody, self, NULL);
    return 0;
}

void wh_keep_spare_metadata(const struct wh_session_plan *plan, pid_t root)
{
    g_autofree char *provider = wh_preload_path(WH_PROVIDER_FILE, NULL);
    if (provider && (!plan->by_pid || all_use(root, provider)))
        wh_call("keep spare metadata", be_model, &(struct model){plan, provider}, NULL, NULL);
}
