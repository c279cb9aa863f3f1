#include "cli/recording/scratch.h"

#include "cli/disk.h"
#include "cli/error.h"
#include "cli/lttng/buffers.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static int open_folder(const char *path)
{
    return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

bool wh_scratch_make(struct wh_scratch *scratch, char *path, mode_t mode, GError **error)
{
    /* Until it is locked it is read-only, so that it does not pass for abandoned. */
    int folder = mkdir(path, S_IRUSR) == 0 ? open_folder(path) : -1;
    if (folder >= 0 && flock(folder, LOCK_SH) == 0 && fchmod(folder, mode) == 0) {
        *scratch = (struct wh_scratch){path, folder};
        return true;
    }
    g_set_error(error, WH_CLI_ERROR, WH_CLI_NO_SPACE, "cannot make %s: %s. " WH_SHM_ADVICE, path,
                g_strerror(errno));
    g_free(path);
    return false;
}

static void remove_folder(const char *path, int folder)
{
    struct stat status;
    bool is_private = fstat(folder, &status) == 0 && !(status.st_mode & S_IWOTH);
    if (is_private) {
        wh_tree_remove(path);
        return;
    }
    /* What others put there may be a link by the time that a walk goes into it. */
    fchmod(folder, S_IRWXU);
    g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        if (unlinkat(folder, name, 0) != 0)
            unlinkat(folder, name, AT_REMOVEDIR);
    }
    if (rmdir(path) != 0)
        fchmod(folder, status.st_mode);
}

void wh_scratch_remove(struct wh_scratch *scratch)
{
    if (!scratch->path)
        return;
    remove_folder(scratch->path, scratch->descriptor);
    close(scratch->descriptor);
    g_clear_pointer(&scratch->path, g_free);
}

static bool is_abandoned(int folder)
{
    struct stat status;
    return fstat(folder, &status) == 0 && status.st_uid == geteuid() && status.st_mode & S_IWUSR &&
           flock(folder, LOCK_EX | LOCK_NB) == 0;
}

void wh_scratch_clear_abandoned(void)
{
    g_autoptr(GDir) listing = g_dir_open(WH_SHM, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        if (!g_regex_match_simple("^whoheld-(roll|flight|top)(-\\d+)+$", name, 0, 0))
            continue;
        g_autofree char *path = g_build_filename(WH_SHM, name, NULL);
        int folder = open_folder(path);
        if (folder < 0)
            continue;
        if (is_abandoned(folder))
            remove_folder(path, folder);
        close(folder);
    }
}
