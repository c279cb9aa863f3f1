#include "tracer/recorder/cgroups.h"

#include "tracer/recorder/kernel.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

uint64_t wh_cgroup_number(const char *group, const char *file, const char *key)
{
    char path[PATH_MAX], text[1024];
    if (snprintf(path, sizeof path, "%s/%s", group, file) >= (int)sizeof path)
        return 0;
    wh_kernel_read(path, text, sizeof text);
    const char *found = strstr(text, key);
    long long number = found ? strtoll(found + strlen(key), NULL, 10) : 0;
    return number > 0 ? (uint64_t)number : 0;
}

/* A container may have its own group at the root of the mount, so every level is tried. */
static void climb(const struct wh_cgroup_walk *walk, const char *path, bool unified)
{
    char group[PATH_MAX];
    path = strcmp(path, "/") ? path : "";
    int length = snprintf(group, sizeof group, "%s%s%s%s", walk->mount, unified ? "" : "/",
                          unified ? "" : walk->controller, path);
    if (length >= (int)sizeof group)
        return;
    char *below_root = group + length - strlen(path);
    walk->visit(group, unified, walk->context);
    for (char *slash; (slash = strrchr(below_root, '/'));) {
        *slash = '\0';
        walk->visit(group, unified, walk->context);
    }
}

static bool lists(char *controllers, const char *controller)
{
    while (controllers)
        if (strcmp(strsep(&controllers, ","), controller) == 0)
            return true;
    return false;
}

void wh_cgroups_walk(const struct wh_cgroup_walk *walk)
{
    char text[4096];
    wh_kernel_read(walk->membership, text, sizeof text);
    for (char *rest = text; rest;) {
        char *row = strsep(&rest, "\n"); /* number:controllers:path */
        strsep(&row, ":");
        char *controllers = strsep(&row, ":");
        bool unified = row && !*controllers;
        if (unified || (row && lists(controllers, walk->controller)))
            climb(walk, row, unified);
    }
}
