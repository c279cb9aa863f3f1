#include "cli/process/grace.h"

#include "cli/clock.h"

#include <signal.h>

enum {
    POLL_NS = 20 * 1000 * 1000,
    /* Not even SIGKILL ends a process that is stuck in the kernel, or another user's. */
    KILL_S = 2,
};

static void signal_members(const struct wh_family *family, int number)
{
    for (guint i = 0; i < family->members->len; i++)
        kill(g_array_index(family->members, struct wh_proc, i).pid, number);
}

static bool is_interrupted_within(long ns)
{
    sigset_t interrupt;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    return sigtimedwait(&interrupt, NULL, &(struct timespec){.tv_nsec = ns}) > 0;
}

gint64 wh_grace_begin(const struct wh_family *family)
{
    is_interrupted_within(0); /* an earlier Ctrl-C did not ask for a kill */
    signal_members(family, SIGTERM);
    signal_members(family, SIGCONT);
    return wh_deadline_in(WH_GRACE_S);
}

/* True if the user pressed Ctrl-C. */
static bool pause_briefly(struct wh_family *family)
{
    bool interrupted = is_interrupted_within(POLL_NS);
    wh_family_update(family);
    return interrupted;
}

unsigned wh_grace_end(struct wh_family *family, gint64 deadline)
{
    while (family->members->len > 0 && wh_ms_until(deadline) > 0 && !pause_briefly(family))
        continue;
    unsigned killed = family->members->len;
    gint64 last_chance = wh_deadline_in(KILL_S);
    while (family->members->len > 0 && wh_ms_until(last_chance) > 0) {
        signal_members(family, SIGKILL);
        pause_briefly(family);
    }
    return killed;
}
