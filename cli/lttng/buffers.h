/* The size of a process's trace buffers: one ring of packets for each CPU, in /dev/shm. */
#pragma once

#include "cli/disk.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define WH_SHM "/dev/shm"
#define WH_SHM_ADVICE "Free or enlarge " WH_SHM " (in Docker, with --shm-size=256m)."

struct wh_buffers {
    uint64_t packet_size, packets;
    uint64_t process_size; /* all that one process takes of /dev/shm */
    bool cramped;          /* smaller than wanted, for lack of room */
};

/* `most` is for each process; 0 for no limit. A flight recorder needs half of the room itself. */
bool wh_buffers_choose(struct wh_buffers *buffers, bool flight_recorder, uint64_t most,
                       GError **error);

enum {
    /* Larger than all of a process's metadata, which then passes in one step. */
    WH_METADATA_PACKET_SIZE = 64 * 1024,
    WH_METADATA_PACKETS = 2,
};
