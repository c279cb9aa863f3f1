/* The reading of seccomp filters. */
#include "tests/unit/tracer/unit.h"
#include "tracer/base/arch.h"
#include "tracer/base/common.h"
#include "tracer/recorder/confinement/filter.h"

#include <linux/seccomp.h>

#define LOAD(member) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, member))
#define UNLESS(test, value, skip) BPF_JUMP(BPF_JMP | (test) | BPF_K, value, 0, skip)
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_##action)
#define JUDGE(steps, call) wh_filter_judge(&(struct sock_fprog){WH_LENGTH(steps), steps}, call)

static void each_call_gets_its_own_verdict(UNUSED void **state)
{
    struct sock_filter steps[] = {
        LOAD(arch),
        UNLESS(BPF_JEQ, WH_SECCOMP_ARCH, 10),
        LOAD(nr),
        UNLESS(BPF_JGT, 100, 1),
        RETURN(ERRNO | EPERM),
        UNLESS(BPF_JGE, 50, 1),
        RETURN(TRAP),
        UNLESS(BPF_JSET, 1, 1),
        RETURN(LOG),
        BPF_STMT(BPF_JMP | BPF_JA, 1),
        RETURN(KILL_THREAD),
        RETURN(ALLOW),
        RETURN(KILL_PROCESS),
    };
    assert_int_equal(JUDGE(steps, 101), WH_FILTER_REFUSES);
    assert_int_equal(JUDGE(steps, 100), WH_FILTER_KILLS);
    assert_int_equal(JUDGE(steps, 50), WH_FILTER_KILLS);
    assert_int_equal(JUDGE(steps, 49), WH_FILTER_ALLOWS);
    assert_int_equal(JUDGE(steps, 48), WH_FILTER_ALLOWS);
}

static void a_rule_on_arguments_counts_at_its_worst(UNUSED void **state)
{
    struct sock_filter steps[] = {
        LOAD(nr),      UNLESS(BPF_JEQ, 7, 3), LOAD(args), UNLESS(BPF_JEQ, 7, 1),
        RETURN(TRACE), RETURN(ALLOW),
    };
    assert_int_equal(JUDGE(steps, 7), WH_FILTER_KILLS);
    assert_int_equal(JUDGE(steps, 8), WH_FILTER_ALLOWS);
}

static void a_filter_with_too_many_paths_counts_as_deadly(UNUSED void **state)
{
    struct sock_filter steps[60] = {LOAD(args)};
    for (size_t i = 1; i < WH_LENGTH(steps); i++)
        steps[i] = (struct sock_filter)UNLESS(BPF_JEQ, i, 0);
    steps[WH_LENGTH(steps) - 1] = (struct sock_filter)RETURN(ALLOW);
    assert_int_equal(JUDGE(steps, 0), WH_FILTER_KILLS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_call_gets_its_own_verdict),
        cmocka_unit_test(a_rule_on_arguments_counts_at_its_worst),
        cmocka_unit_test(a_filter_with_too_many_paths_counts_as_deadly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
