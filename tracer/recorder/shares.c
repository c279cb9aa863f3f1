#include "tracer/recorder/shares.h"

#include "tracer/base/clock.h"
#include "tracer/recorder/emit.h"
#include "tracer/state/share.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

/* Readings that are further apart had no recording between them. */
static const uint64_t LONGEST_STEP_NS = 2 * WH_SECOND;

#define EACH_LIVE_SHARE(share)                            \
    WH_SLAB_EACH (struct wh_live_share, share, wh_shares) \
        if (wh_share_is_live(share))

/* "7f0000000000-7f0000001000 rw-s 00000000 00:17 42 /dev/shm/sem.x (deleted)" */
static void take_mapping(char *line)
{
    uintptr_t start = strtoull(line, &line, 16);
    line = strchr(line, ' ');
    if (!line || strncmp(line, " rw-s ", 6) != 0 || !(line = strchr(line + 6, ' ')))
        return;
    unsigned long major = strtoul(line, &line, 16);
    unsigned long minor = *line == ':' ? strtoul(line + 1, &line, 16) : 0;
    uint64_t inode = strtoull(line, NULL, 10);
    EACH_LIVE_SHARE(share)
    {
        /* One that is newer than this reading may have the address of a mapping that is gone. */
        if ((uintptr_t)share->semaphore == start && share->was_sought && !share->inode) {
            share->device = makedev(major, minor);
            share->inode = inode;
        }
    }
}

static void read_mappings(void)
{
    static char text[16 << 10];
    int descriptor = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return;
    size_t kept = 0;
    for (ssize_t length; (length = read(descriptor, text + kept, sizeof text - kept)) > 0;) {
        char *line = text, *end = text + kept + length;
        for (char *stop; (stop = memchr(line, '\n', (size_t)(end - line))); line = stop + 1) {
            *stop = '\0';
            take_mapping(line);
        }
        kept = (size_t)(end - line);
        memmove(text, line, kept);
    }
    close(descriptor);
}

void wh_emit_shares(void)
{
    bool some_are_new = false;
    EACH_LIVE_SHARE(share)
    {
        some_are_new |= !share->was_sought;
        share->was_sought = true;
    }
    if (some_are_new)
        read_mappings();
    EACH_LIVE_SHARE(share)
    {
        bool is_signal = WH_LOAD(share->is_signal);
        /* Its first use can give it a name, and with that another resource. */
        struct wh_live_resource *resource = WH_LOAD(share->instance->resource);
        if (!share->inode || (share->defined_in == wh_epoch && share->emitted_signal == is_signal &&
                              share->emitted_resource == wh_resource_id(resource)))
            continue;
        share->defined_in = wh_epoch;
        share->emitted_signal = is_signal;
        share->emitted_resource = wh_define_resource(resource);
        WH_EMIT(shared, share->emitted_resource, share->instance_id, share->device, share->inode, 0,
                is_signal);
    }
}

void wh_shares_add_depths(uint64_t now)
{
    EACH_LIVE_SHARE(share)
    {
        if (!WH_LOAD(share->room))
            continue;
        struct wh_queue_tally_event *sum = &WH_LOAD(share->instance->resource)->queues;
        uint32_t depth = wh_share_depth(share);
        uint64_t passed_ns = wh_min(wh_since(share->depth_read_ns ?: now, now), LONGEST_STEP_NS);
        sum->depth += depth;
        sum->max_depth = wh_max(sum->max_depth, sum->depth);
        sum->stay_ns += ((uint64_t)share->depth + depth) * passed_ns / 2;
        share->depth = depth;
        share->depth_read_ns = now;
    }
}
