/* The process's control groups, of version 1 or 2. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct wh_cgroup_walk {
    const char *membership; /* the file that lists them */
    const char *mount;
    const char *controller;
    void (*visit)(const char *group, bool unified, void *context);
    void *context;
};

/* Visits the folder of each that may have the controller, and those of its parents. */
void wh_cgroups_walk(const struct wh_cgroup_walk *walk);
/* The number that follows `key` in one of a group's files; 0 for none, "max" or -1. */
uint64_t wh_cgroup_number(const char *group, const char *file, const char *key);
