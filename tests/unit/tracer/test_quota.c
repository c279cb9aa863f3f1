/* Cgroups of both versions, laid out in a folder as hosts and containers have them. */
#include "tests/unit/tracer/unit.h"
#include "tracer/recorder/quota.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[] = "/tmp/whoheld-quota-XXXXXX";

/* `script` makes the files, among them "cgroup" for the process's membership. */
static struct wh_quota quota_after(const char *script)
{
    char text[1024];
    assert_int_equal(mkdir(folder, 0700), 0);
    (void)snprintf(text, sizeof text, "set -e; cd %s; %s", folder, script);
    assert_int_equal(system(text), 0); // NOLINT(cert-env33-c): the test's own words
    (void)snprintf(text, sizeof text, "%s/cgroup", folder);
    struct wh_quota quota = wh_quota_read(text, folder);
    (void)snprintf(text, sizeof text, "rm -r %s", folder);
    assert_int_equal(system(text), 0); // NOLINT(cert-env33-c): likewise
    return quota;
}

static void the_tightest_parent_counts(UNUSED void **state)
{
    struct wh_quota quota =
        quota_after("mkdir -p 'a pod/box/app'; echo '0::/a pod/box/app' > cgroup; cd 'a pod';"
                    "echo 200000 100000 > cpu.max; echo 25000 50000 > box/cpu.max;"
                    "echo max 100000 > box/app/cpu.max;"
                    "printf 'nr_throttled 3\\nthrottled_usec 7\\n' > box/cpu.stat");
    assert_int_equal(quota.millicores, 500);
    assert_int_equal(quota.throttled_ns, 7000);
}

static void of_equal_quotas_the_throttled_one_counts(UNUSED void **state)
{
    struct wh_quota quota =
        quota_after("mkdir -p pod/box; echo 0::/pod/box > cgroup; cd pod;"
                    "echo 50000 100000 | tee cpu.max > box/cpu.max;"
                    "echo throttled_usec 0 > cpu.stat; echo throttled_usec 7 > box/cpu.stat");
    assert_int_equal(quota.throttled_ns, 7000);
}

static void a_container_has_its_group_at_the_root(UNUSED void **state)
{
    struct wh_quota quota = quota_after(
        "mkdir cpu; printf '3:cpuset:/x\\n2:cpu,cpuacct:/docker/1f\\n0::/\\n' > cgroup; cd cpu;"
        "echo 150000 > cpu.cfs_quota_us; echo 100000 > cpu.cfs_period_us;"
        "echo throttled_time 9 > cpu.stat");
    assert_int_equal(quota.millicores, 1500);
    assert_int_equal(quota.throttled_ns, 9);
}

static void no_limit_is_no_quota(UNUSED void **state)
{
    assert_int_equal(quota_after("true").millicores, 0);
    assert_int_equal(quota_after("mkdir cpu; echo 1:cpu:/ > cgroup; cd cpu;"
                                 "echo -1 > cpu.cfs_quota_us; echo 100000 > cpu.cfs_period_us")
                         .millicores,
                     0);
}

static uint64_t throttled_since(struct wh_quota *last, const char *group, int total_us)
{
    char script[256];
    (void)snprintf(script, sizeof script,
                   "g=%s; mkdir $g; echo 0::/$g > cgroup; echo 50000 100000 > $g/cpu.max;"
                   "echo throttled_usec %d > $g/cpu.stat",
                   group, total_us);
    return wh_quota_advance(last, quota_after(script));
}

static void only_growth_within_one_group_is_throttling(UNUSED void **state)
{
    struct wh_quota last = {0};
    assert_int_equal(throttled_since(&last, "old", 5), 0);
    assert_int_equal(throttled_since(&last, "old", 7), 2000);
    assert_int_equal(throttled_since(&last, "new", 900), 0);
    assert_int_equal(throttled_since(&last, "new", 0), 0);
    assert_int_equal(throttled_since(&last, "new", 901), 0);
    assert_int_equal(throttled_since(&last, "new", 904), 3000);
}

int main(void)
{
    if (!mkdtemp(folder) || rmdir(folder) != 0)
        return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tightest_parent_counts),
        cmocka_unit_test(of_equal_quotas_the_throttled_one_counts),
        cmocka_unit_test(a_container_has_its_group_at_the_root),
        cmocka_unit_test(no_limit_is_no_quota),
        cmocka_unit_test(only_growth_within_one_group_is_throttling),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
