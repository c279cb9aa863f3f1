#include "cli/runtime_folder.h"

#include "cli/error.h"

#include <sys/stat.h>
#include <unistd.h>

char *wh_runtime_folder(GError **error)
{
    static const char *const parents[] = {"/run", "/tmp", "/dev/shm"};
    for (size_t i = geteuid() == 0 ? 0 : 1; i < G_N_ELEMENTS(parents); i++) {
        g_autofree char *path = g_strdup_printf("%s/whoheld-%u", parents[i], geteuid());
        if (mkdir(path, 0700) == 0)
            chmod(path, 0711);
        /* Anyone could have made it first, and programs load code through it. */
        struct stat status;
        if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
            !(status.st_mode & (S_IWGRP | S_IWOTH)) && access(path, W_OK) == 0)
            return g_steal_pointer(&path);
    }
    g_set_error(error, WH_CLI_ERROR, WH_CLI_FAILED,
                "cannot make a folder of this user's own at /tmp/whoheld-%u. Remove what is there, "
                "or make /tmp writable.",
                geteuid());
    return NULL;
}
