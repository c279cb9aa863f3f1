#include "tracer/recorder/quota.h"

#include "tracer/base/common.h"
#include "tracer/recorder/kernel.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The number that follows `key` in one of a group's files; 0 for none, "max" or -1. */
static uint64_t number_in(const char *group, const char *file, const char *key)
{
    char path[PATH_MAX], text[1024];
    if (snprintf(path, sizeof path, "%s/%s", group, file) >= (int)sizeof path)
        return 0;
    wh_kernel_read(path, text, sizeof text);
    const char *found = strstr(text, key);
    long long number = found ? strtoll(found + strlen(key), NULL, 10) : 0;
    return number > 0 ? (uint64_t)number : 0;
}

static void tighten(struct wh_quota *quota, const char *group, bool unified)
{
    uint64_t allowed_us = number_in(group, unified ? "cpu.max" : "cpu.cfs_quota_us", "");
    if (!allowed_us)
        return;
    uint64_t period_us =
        unified ? number_in(group, "cpu.max", " ") : number_in(group, "cpu.cfs_period_us", "");
    uint32_t millicores = period_us ? wh_min(allowed_us * 1000 / period_us, UINT32_MAX) : 0;
    if (!millicores || (quota->millicores && quota->millicores < millicores))
        return;
    quota->millicores = millicores;
    quota->throttled_ns = unified ? 1000 * number_in(group, "cpu.stat", "throttled_usec")
                                  : number_in(group, "cpu.stat", "throttled_time");
}

/* A container may have its own group at the root of the mount, so every level is tried. */
static void climb(struct wh_quota *quota, const char *mount, const char *path, bool unified)
{
    char group[PATH_MAX];
    if (snprintf(group, sizeof group, "%s%s%s", mount, unified ? "" : "/cpu",
                 strcmp(path, "/") ? path : "") >= (int)sizeof group)
        return;
    char *below_root = group + strlen(mount) + (unified ? 0 : strlen("/cpu"));
    tighten(quota, group, unified);
    for (char *slash; (slash = strrchr(below_root, '/'));) {
        *slash = '\0';
        tighten(quota, group, unified);
    }
}

static bool has_cpu(char *controllers)
{
    while (controllers)
        if (strcmp(strsep(&controllers, ","), "cpu") == 0)
            return true;
    return false;
}

struct wh_quota wh_quota_read(const char *membership, const char *mount)
{
    struct wh_quota quota = {0};
    char text[4096];
    wh_kernel_read(membership, text, sizeof text);
    for (char *rest = text; rest;) {
        char *row = strsep(&rest, "\n"); /* number:controllers:path */
        strsep(&row, ":");
        char *controllers = strsep(&row, ":");
        if (row && (!*controllers || has_cpu(controllers)))
            climb(&quota, mount, row, !*controllers);
    }
    return quota;
}
