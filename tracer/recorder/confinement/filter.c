#include "tracer/recorder/confinement/filter.h"

#include "tracer/base/arch.h"
#include "tracer/base/common.h"

#include <linux/seccomp.h>

enum {
    /* Past these, the worst is assumed. */
    MOST_STEPS = 4 * BPF_MAXINSNS,
    MOST_BRANCHES = 64,
};

/* Filters are written with one register. What else they can do counts as unknown. */
struct path {
    uint32_t at;
    uint32_t value;
    bool is_known;
};

static enum wh_filter_verdict verdict_of(uint32_t action)
{
    action &= SECCOMP_RET_ACTION_FULL;
    if (action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG)
        return WH_FILTER_ALLOWS;
    return action == SECCOMP_RET_ERRNO ? WH_FILTER_REFUSES : WH_FILTER_KILLS;
}

static bool holds(uint16_t test, uint32_t value, uint32_t operand)
{
    return test == BPF_JEQ   ? value == operand
           : test == BPF_JGT ? value > operand
           : test == BPF_JGE ? value >= operand
                             : (value & operand) != 0;
}

static void compute(struct path *path, const struct sock_filter *step, int call)
{
    bool loads = step->code == (BPF_LD | BPF_W | BPF_ABS);
    if (loads && step->k == offsetof(struct seccomp_data, nr))
        *path = (struct path){path->at, (uint32_t)call, true};
    else if (loads && step->k == offsetof(struct seccomp_data, arch))
        *path = (struct path){path->at, WH_SECCOMP_ARCH, WH_SECCOMP_ARCH != 0};
    else if (step->code == (BPF_ALU | BPF_AND | BPF_K))
        path->value &= step->k;
    else
        path->is_known = false;
}

enum wh_filter_verdict wh_filter_judge(const struct sock_fprog *filter, int call)
{
    struct path paths[MOST_BRANCHES] = {0};
    size_t open = 1;
    enum wh_filter_verdict worst = WH_FILTER_ALLOWS;
    for (int steps = 0; open; steps++) {
        struct path *path = &paths[open - 1];
        if (steps == MOST_STEPS || open == MOST_BRANCHES || path->at >= filter->len)
            return WH_FILTER_KILLS;
        const struct sock_filter *step = &filter->filter[path->at++];
        if (BPF_CLASS(step->code) == BPF_RET) {
            worst = wh_max(worst,
                           BPF_RVAL(step->code) == BPF_K ? verdict_of(step->k) : WH_FILTER_KILLS);
            open--;
        } else if (BPF_CLASS(step->code) != BPF_JMP) {
            compute(path, step, call);
        } else if (BPF_OP(step->code) == BPF_JA) {
            path->at += step->k;
        } else if (path->is_known && BPF_SRC(step->code) == BPF_K) {
            path->at += holds(BPF_OP(step->code), path->value, step->k) ? step->jt : step->jf;
        } else {
            paths[open] = *path;
            paths[open++].at += step->jt;
            path->at += step->jf;
        }
    }
    return worst;
}
