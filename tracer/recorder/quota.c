#include "tracer/recorder/quota.h"

#include "tracer/base/common.h"
#include "tracer/recorder/cgroups.h"

static void tighten(const char *group, bool unified, void *tightest)
{
    struct wh_quota *quota = tightest;
    uint64_t allowed_us = wh_cgroup_number(group, unified ? "cpu.max" : "cpu.cfs_quota_us", "");
    if (!allowed_us)
        return;
    for (const char *letter = group; *letter; letter++)
        quota->groups = wh_mix(quota->groups, (uint8_t)*letter);
    uint64_t period_us = unified ? wh_cgroup_number(group, "cpu.max", " ")
                                 : wh_cgroup_number(group, "cpu.cfs_period_us", "");
    uint32_t millicores = period_us ? wh_min(allowed_us * 1000 / period_us, UINT32_MAX) : 0;
    if (!millicores || (quota->millicores && quota->millicores < millicores))
        return;
    uint64_t throttled_ns = unified ? 1000 * wh_cgroup_number(group, "cpu.stat", "throttled_usec")
                                    : wh_cgroup_number(group, "cpu.stat", "throttled_time");
    /* A pod often has the same quota as its one container, and either may be the one to run out. */
    if (millicores != quota->millicores || throttled_ns > quota->throttled_ns)
        *quota = (struct wh_quota){millicores, throttled_ns, quota->groups};
}

struct wh_quota wh_quota_read(const char *membership, const char *mount)
{
    struct wh_quota quota = {0};
    wh_cgroups_walk(&(struct wh_cgroup_walk){membership, mount, "cpu", tighten, &quota});
    return quota;
}

uint64_t wh_quota_advance(struct wh_quota *last, struct wh_quota now)
{
    struct wh_quota before = *last;
    *last = now;
    if (now.groups != before.groups || now.millicores != before.millicores)
        return 0;
    if (now.throttled_ns < before.throttled_ns)
        *last = (struct wh_quota){0}; /* it may have been unreadable */
    return wh_since(before.throttled_ns, now.throttled_ns);
}
