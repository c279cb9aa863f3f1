#include "cli/recording/abandoned.h"

#include "analysis/model/each.h"
#include "cli/error.h"
#include "cli/lttng/roster.h"
#include "cli/lttng/session.h"
#include "cli/recording/pieces.h"
#include "cli/recording/scratch.h"

#include <sys/stat.h>
#include <unistd.h>

static bool is_own_folder(const char *path)
{
    struct stat status;
    return g_path_is_absolute(path) && lstat(path, &status) == 0 && S_ISDIR(status.st_mode) &&
           status.st_uid == geteuid();
}

bool wh_clear_abandoned(GError **error)
{
    g_autoptr(GArray) roster = wh_roster_list(error);
    if (!roster)
        return false;
    WH_EACH_IN (struct wh_listed_session, listed, roster) {
        if (!listed->abandoned)
            continue;
        /* Its keeper, or another whoheld, may be quicker, which is as good. */
        g_autoptr(GError) failure = NULL;
        wh_session_finish(listed->name, true, 0, &failure);
        if (g_error_matches(failure, WH_CLI_ERROR, WH_CLI_NO_ANSWER)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
        if (is_own_folder(listed->folder))
            wh_pieces_remove_strangers(listed->folder, false);
    }
    wh_scratch_clear_abandoned();
    return true;
}
