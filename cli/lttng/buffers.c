#include "cli/lttng/buffers.h"

#include "cli/error.h"

#include <unistd.h>

/* One thread emits, so any one CPU's ring may have to take a whole full keyframe. */
#define RING (2 * WH_MIB)
/* With many CPUs the rings shrink, down to this, since every fork pays for them all. */
#define MANY_CPUS_RING (512 * WH_KIB)
#define PROCESS_BUDGET (16 * WH_MIB)
/* In a small /dev/shm they shrink to this to leave room for a server's workers. */
#define SHARING_RING (128 * WH_KIB)
#define WORKERS 24

static uint64_t process_size(uint64_t ring, uint64_t packets, uint64_t cpus)
{
    /* Each ring has a spare packet for its reader, and some bookkeeping. */
    uint64_t overhead = 3 * (uint64_t)sysconf(_SC_PAGESIZE);
    return cpus * (ring + ring / packets + overhead) +
           (WH_METADATA_PACKETS + 1) * (uint64_t)WH_METADATA_PACKET_SIZE + overhead;
}

bool wh_buffers_choose(struct wh_buffers *buffers, bool flight_recorder, uint64_t most,
                       GError **error)
{
    uint64_t cpus = (uint64_t)sysconf(_SC_NPROCESSORS_CONF);
    uint64_t packets = 8;
    uint64_t smallest = packets * (uint64_t)sysconf(_SC_PAGESIZE);

    uint64_t ring = RING;
    while (ring > MANY_CPUS_RING && ring * cpus > PROCESS_BUDGET)
        ring /= 2;
    while (most && ring > smallest && process_size(ring, packets, cpus) > most)
        ring /= 2;

    uint64_t ideal = ring;
    uint64_t room = wh_free_space(WH_SHM) / (flight_recorder ? 2 : 1);
    while (ring > MAX(SHARING_RING, smallest) && process_size(ring, packets, cpus) * WORKERS > room)
        ring /= 2;
    while (ring > smallest && process_size(ring, packets, cpus) * 2 > room)
        ring /= 2;

    *buffers = (struct wh_buffers){
        .packet_size = ring / packets,
        .packets = packets,
        .process_size = process_size(ring, packets, cpus),
        .cramped = ring < MIN(ideal, MANY_CPUS_RING),
    };
    if (access(WH_SHM, W_OK) != 0)
        return wh_fail(error, WH_CLI_NO_SPACE,
                       "LTTng keeps its buffers in " WH_SHM ", which is missing or read-only. "
                       "Mount a writable tmpfs there.");
    if (buffers->process_size <= room)
        return true;
    return wh_fail(error, WH_CLI_NO_SPACE,
                   WH_SHM " has %" G_GUINT64_FORMAT " KiB free, and each process needs at least "
                          "%" G_GUINT64_FORMAT " KiB. " WH_SHM_ADVICE,
                   room / WH_KIB, buffers->process_size / WH_KIB);
}
