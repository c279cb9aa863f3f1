#include "tracer/recorder/lineage.h"

#include "tracer/base/common.h"
#include "tracer/recorder/kernel.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct wh_ancestor relatives[16];
static size_t known;

static bool read_relative(const char *path, struct wh_ancestor *relative, uint32_t *parent)
{
    /* Fields of proc_pid_stat(5), counted from the one after the name, which can hold anything. */
    enum {
        PARENT = 1,
        START = 19,
    };
    char text[512];
    wh_kernel_read(path, text, sizeof text);
    const char *space = strrchr(text, ')');
    for (int field = 0; space && (space = strchr(space + 1, ' ')); field++) {
        if (field == PARENT)
            *parent = (uint32_t)strtoul(space, NULL, 10);
        if (field == START) {
            *relative =
                (struct wh_ancestor){(uint32_t)strtoul(text, NULL, 10), strtoull(space, NULL, 10)};
            return true;
        }
    }
    return false;
}

static void add_ancestors(uint32_t parent)
{
    for (char path[32]; parent && known < WH_LENGTH(relatives); known++) {
        (void)snprintf(path, sizeof path, "/proc/%u/stat", parent);
        if (!read_relative(path, &relatives[known], &parent))
            return;
    }
}

const struct wh_ancestor *wh_lineage(size_t *count)
{
    struct wh_ancestor self;
    uint32_t parent = 0;
    if (read_relative("/proc/self/stat", &self, &parent) && self.pid != relatives[0].pid) {
        memmove(relatives + 1, relatives, sizeof relatives - sizeof *relatives);
        relatives[0] = self;
        known = wh_min(known + 1, WH_LENGTH(relatives));
        if (known == 1)
            add_ancestors(parent);
    }
    *count = known;
    return relatives;
}
