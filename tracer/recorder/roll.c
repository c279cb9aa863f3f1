#include "tracer/recorder/roll.h"

#include "probes/roll.h"
#include "tracer/base/clock.h"
#include "tracer/recorder/confinement/seccomp.h"
#include "tracer/recorder/lineage.h"
#include "tracer/recorder/process.h"
#include "tracer/state/notice.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static uint64_t *missing;

/* `folder` is empty, or ends with a slash. */
static bool add_entry(int base, const char *folder, enum wh_obstacle obstacle)
{
    char path[128];
    (void)snprintf(path, sizeof path, "%s" WH_ROLL_ENTRY, folder, (uint32_t)getpid(),
                   wh_process.origin.process, obstacle);
    int entry = openat(base, path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (entry >= 0)
        close(entry);
    return entry >= 0;
}

static bool sign_for_run(enum wh_obstacle obstacle)
{
    char folder[64];
    (void)snprintf(folder, sizeof folder, WH_ROLL_FOLDER "/", wh_process.run);
    return wh_seccomp_allows(WH_CALLS_TO_SIGN) && add_entry(AT_FDCWD, folder, obstacle);
}

static bool sign_for_family_of(struct wh_ancestor root, enum wh_obstacle obstacle)
{
    char path[64];
    (void)snprintf(path, sizeof path, WH_FAMILY_ROLL_FOLDER, root.pid, root.start);
    int folder = open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0)
        return false;
    /* Anyone can work out this name, but only these users can record the process. */
    struct stat status;
    bool has_signed = fstat(folder, &status) == 0 &&
                      (status.st_uid == 0 || status.st_uid == geteuid()) &&
                      add_entry(folder, "", obstacle);
    close(folder);
    return has_signed;
}

bool wh_roll_sign(enum wh_obstacle obstacle)
{
    size_t count = 0;
    const struct wh_ancestor *lineage =
        wh_seccomp_allows(WH_CALLS_TO_RECORD) ? wh_lineage(&count) : NULL;
    bool has_signed = false;
    for (size_t i = 0; i < count; i++)
        has_signed |= sign_for_family_of(lineage[i], obstacle);
    return wh_process.run ? sign_for_run(obstacle) : has_signed;
}

void wh_roll_start(void)
{
    void *page =
        mmap(NULL, sizeof *missing, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    missing = page == MAP_FAILED ? NULL : page;
}

void wh_roll_count_missing(void)
{
    if (missing)
        WH_ADD(*missing, 1);
}

void wh_roll_collect(void)
{
    if (wh_process.run && !wh_recording())
        return; /* a relative that records will */
    uint64_t count = missing && WH_LOAD(*missing) ? WH_SWAP(*missing, 0) : 0;
    if (count && wh_recording())
        WH_ADD(wh_notices[WH_LIMIT_CHILDREN], count);
}
