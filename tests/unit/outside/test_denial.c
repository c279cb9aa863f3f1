/* Each refusal by the kernel is put down to its cause. No one machine can show them all. */
#include "outside/denial.h"
#include "tests/unit/tracer/unit.h"

#include <errno.h>
#include <glib.h>
#include <string.h>

/* A user's own process, which nothing but a security module would keep from them. */
static struct wh_standing plain(void)
{
    return (struct wh_standing){.pid = 42,
                                .error = EPERM,
                                .own_user = 1000,
                                .its_user = 1000,
                                .has_same_ids = true,
                                .is_dumpable = true};
}

static void assert_says(struct wh_standing standing, const char *cause, const char *cure)
{
    g_autofree char *message = wh_explain_denial(&standing);
    if (!strstr(message, "process 42") || !strstr(message, cause) || !strstr(message, cure))
        fail_msg("\"%s\" lacks \"%s\" or \"%s\"", message, cause, cure);
}

static void yama_is_named_with_its_scope(G_GNUC_UNUSED void **state)
{
    struct wh_standing standing = plain();
    standing.yama = 1;
    assert_says(standing, "Yama allows that only for a process's ancestors", "ptrace_scope=0");
    standing.yama = 2;
    assert_says(standing, "ptrace_scope is 2", "sudo");
    standing.yama = 3;
    standing.may_trace = true;
    assert_says(standing, "Yama forbids that to everyone", "whoheld run");
}

static void yama_is_not_blamed_where_turning_it_off_would_not_help(G_GNUC_UNUSED void **state)
{
    struct wh_standing standing = plain();
    standing.yama = 1;
    standing.has_more_rights = true;
    assert_says(standing, "capabilities that you lack", "sudo");
    standing.is_dumpable = false;
    assert_says(standing, "not dumpable", "sudo");
    standing.has_same_ids = false;
    assert_says(standing, "another group", "sudo");
    standing.its_user = 33;
    assert_says(standing, "another user (uid 33, and you are 1000)", "sudo");
}

static void root_is_told_of_the_capability(G_GNUC_UNUSED void **state)
{
    struct wh_standing standing = plain();
    standing.own_user = standing.its_user = 0;
    standing.yama = 1;
    assert_says(standing, "lacks CAP_SYS_PTRACE", "--cap-add SYS_PTRACE");
}

static void that_capability_alone_opens_no_files(G_GNUC_UNUSED void **state)
{
    struct wh_standing standing = plain();
    standing.may_trace = true;
    standing.has_same_ids = false;
    assert_says(standing, "CAP_DAC_READ_SEARCH", "Give it both");
}

static void what_is_left_is_a_security_module_or_the_kernel(G_GNUC_UNUSED void **state)
{
    struct wh_standing standing = plain();
    assert_says(standing, "AppArmor, SELinux", "dmesg");
    standing.own_user = 0;
    standing.may_trace = standing.may_read_files = true;
    standing.yama = 2;
    assert_says(standing, "AppArmor, SELinux", "dmesg");
    standing.error = ENOSYS;
    assert_says(standing, "no process_vm_readv", "whoheld run");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(yama_is_named_with_its_scope),
        cmocka_unit_test(yama_is_not_blamed_where_turning_it_off_would_not_help),
        cmocka_unit_test(root_is_told_of_the_capability),
        cmocka_unit_test(that_capability_alone_opens_no_files),
        cmocka_unit_test(what_is_left_is_a_security_module_or_the_kernel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
