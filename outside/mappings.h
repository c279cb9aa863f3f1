/* What a process has mapped, from /proc/PID/maps. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct wh_mapping {
    uint64_t start, end, offset, device, inode;
    bool is_shared;
    char *path; /* in the process's own view of the files */
};

/* struct wh_mapping, of files only. Empty if they cannot be read. */
GArray *wh_mappings_read(pid_t pid);
/* Whether any path contains this. */
bool wh_mappings_have(const GArray *mappings, const char *part);
const struct wh_mapping *wh_mapping_at(const GArray *mappings, uint64_t address);
