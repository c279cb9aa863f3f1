#include "tracer/recorder/roll.h"

#include "probes/roll.h"
#include "tracer/base/clock.h"
#include "tracer/recorder/confinement/seccomp.h"
#include "tracer/recorder/process.h"
#include "tracer/state/notice.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static uint64_t *missing;

bool wh_roll_sign(enum wh_obstacle obstacle)
{
    if (!wh_process.run || !wh_seccomp_allows(WH_CALLS_TO_SIGN))
        return false;
    char path[128];
    (void)snprintf(path, sizeof path, WH_ROLL_FOLDER "/" WH_ROLL_ENTRY, wh_process.run,
                   (uint32_t)getpid(), wh_process.origin.process, obstacle);
    int entry = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (entry >= 0)
        close(entry);
    return entry >= 0;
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
    uint64_t count = missing && WH_LOAD(*missing) ? WH_SWAP(*missing, 0) : 0;
    if (count && wh_recording())
        WH_ADD(wh_notices[WH_LIMIT_CHILDREN], count);
}
