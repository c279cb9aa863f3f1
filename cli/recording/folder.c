#include "cli/recording/folder.h"

#include "cli/disk.h"
#include "cli/error.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* LTTng puts every user-space trace in a folder "ust". A report would merge it with the new one. */
static bool holds_trace(const char *path)
{
    enum {
        DEPTH = 4 /* of a rotated trace, or of one from a relay */
    };
    g_autoptr(FTS) tree = wh_tree_walk(path, FTS_COMFOLLOW | FTS_NOSTAT | FTS_XDEV);
    for (FTSENT *entry; tree && (entry = fts_read(tree));) {
        if (entry->fts_info != FTS_D)
            continue;
        if (strcmp(entry->fts_parent->fts_name, "ust") == 0 &&
            (strcmp(entry->fts_name, "pid") == 0 || strcmp(entry->fts_name, "uid") == 0))
            return true;
        if (entry->fts_level > DEPTH)
            fts_set(tree, entry, FTS_SKIP);
    }
    return false;
}

static char *temporary_template(void)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *name = g_date_time_format(now, "whoheld-%Y%m%d-%H%M%S-XXXXXX");
    return g_build_filename(g_get_tmp_dir(), name, NULL);
}

static bool make(struct wh_folder *folder)
{
    if (folder->temporary ? !g_mkdtemp(folder->path) : g_mkdir_with_parents(folder->path, 0777))
        return false;
    g_autofree char *absolute = realpath(folder->path, NULL);
    if (!absolute)
        return false;
    if (holds_trace(absolute)) {
        errno = EEXIST;
        return false;
    }
    /* Of two recordings that want the same folder at once, only one gets past this. */
    folder->ctf = g_build_filename(absolute, "ctf", NULL);
    folder->free_at_first = wh_free_space(absolute);
    return mkdir(folder->ctf, 0777) == 0;
}

struct wh_folder *wh_folder_claim(const char *path, GError **error)
{
    struct wh_folder *folder = g_new0(struct wh_folder, 1);
    folder->temporary = !path;
    folder->path = path ? g_strdup(path) : temporary_template();
    if (make(folder))
        return folder;
    int cause = errno;
    if (cause == EEXIST)
        g_set_error(error, WH_CLI_ERROR, WH_CLI_FAILED,
                    "%s already holds a trace. Remove it, or choose another folder with -o.",
                    folder->path);
    else
        g_set_error(error, WH_CLI_ERROR,
                    cause == ENOSPC || cause == EDQUOT ? WH_CLI_NO_SPACE : WH_CLI_FAILED,
                    "cannot write a trace to %s: %s. Choose another folder with -o.",
                    path ? path : g_get_tmp_dir(), g_strerror(cause));
    wh_folder_free(folder);
    return NULL;
}

struct wh_folder *wh_folder_claim_numbered(const char *stem, GError **error)
{
    for (unsigned number = 1;; number++) {
        g_autofree char *path = stem ? g_strdup_printf("%s-%u", stem, number) : NULL;
        if (!path || access(path, F_OK) != 0)
            return wh_folder_claim(path, error);
    }
}

/* What is left to others, of this much. */
static uint64_t last_space(uint64_t free)
{
    return MIN(free / 2, 1024 * WH_MIB);
}

uint64_t wh_folder_room(const struct wh_folder *folder)
{
    return folder->free_at_first - last_space(folder->free_at_first);
}

uint64_t wh_folder_most(const struct wh_folder *folder)
{
    return wh_folder_room(folder) + last_space(folder->free_at_first) / 4;
}

bool wh_folder_is_low(const struct wh_folder *folder)
{
    uint64_t free = wh_free_space(folder->ctf);
    if (free < MAX(128 * WH_KIB, MIN(folder->free_at_first / 8, 16 * WH_MIB)))
        return true;
    /* Where it is others that take the space, ending a small trace would not help them. */
    return free < last_space(folder->free_at_first) && free < wh_tree_size(folder->ctf);
}

void wh_folder_reserve_space(struct wh_folder *folder)
{
    /* A mapping keeps the nameless file alive, with no descriptor for a child to inherit. */
    int file = open(folder->ctf, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (file < 0)
        return;
    fallocate(file, 0, 0, (off_t)MIN(4 * WH_MIB, wh_free_space(folder->ctf) / 8));
    void *mapping = mmap(NULL, 1, PROT_NONE, MAP_SHARED, file, 0);
    close(file);
    if (mapping != MAP_FAILED) {
        madvise(mapping, 1, MADV_DONTFORK);
        folder->reserve = mapping;
    }
}

void wh_folder_give_up_reserve(struct wh_folder *folder)
{
    if (folder->reserve)
        munmap(g_steal_pointer(&folder->reserve), 1);
}

void wh_folder_discard(const struct wh_folder *folder)
{
    wh_tree_remove(folder->ctf);
    if (folder->temporary)
        rmdir(folder->path);
}

void wh_folder_free(struct wh_folder *folder)
{
    wh_folder_give_up_reserve(folder);
    g_free(folder->path);
    g_free(folder->ctf);
    g_free(folder);
}
