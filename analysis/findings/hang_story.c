/* A hang in words, with how sure it is. */
#include "analysis/findings/hang.h"
#include "analysis/findings/roots.h"

static void tell_chain(char **text, const struct wh_finding *finding, const struct wh_hang *hang)
{
    const struct wh_part *chain = &hang->chain.part;
    const struct wh_link *end = wh_hang_end(hang);
    g_autofree char *place = wh_at_place(&finding->culprits);
    wh_append(text, "%s%s", chain->links[0].actor->name,
              hang->purpose == WH_AT_EXIT ? ", at exit," : "");
    if (chain->length > 1)
        wh_append(text, " waits%s for %s, which", chain->length > 2 ? " by way of others" : "",
                  end->actor->name);
    if (end->syscall) {
        wh_append(text, " waits%s on a descriptor that has been closed%s%s.", place,
                  *end->syscall->address ? ", the socket for " : "", end->syscall->address);
        return;
    }
    g_autofree char *name = wh_name_resource(end->resource);
    wh_append(text, " waits%s for %s%s%s%s.", place,
              hang->op == WH_OP_GET   ? "an item of "
              : hang->op == WH_OP_PUT ? "room in "
                                      : "",
              name, hang->op == WH_OP_JOIN ? " to be worked off" : "",
              wh_is_task(end->actor) && hang->doom != WH_STANDSTILL ? "" : " with no timeout");
}

static void tell_waker(char **text, const struct wh_hang *hang)
{
    const char *fate = hang->waker_ended ? "has ended" : "is itself waiting for good";
    if (hang->waker_stack) {
        g_autofree char *place = wh_frame_place(wh_stack_user_frame(hang->waker_stack));
        wh_append(text, " Earlier waits there were ended by %s at %s, which %s.", hang->waker->name,
                  place, fate);
    } else if (hang->waker) {
        wh_append(text, " %s might have ended it, but %s.", hang->waker->name, fate);
    } else {
        wh_append(text, " %s was seen to end such a wait.",
                  wh_is_task(wh_hang_end(hang)->actor) ? "Nobody" : "No thread");
    }
}

static const char *advice_for(const struct wh_hang *hang)
{
    if (hang->doom == WH_WAS_CLOSED)
        return "Wake the thread before closing: call shutdown() on the socket, or have it also "
               "wait on a pipe or with a timeout.";
    if (hang->purpose == WH_AT_EXIT)
        return "Python waits for executors' workers and for threads that are not daemons before it "
               "runs atexit handlers. Tell this thread to stop before the main code ends, or make "
               "it a daemon thread.";
    if (hang->op == WH_OP_GET)
        return "Have the producer send an end marker for each consumer in a `finally` block, or "
               "get with a timeout.";
    return "Find out why this was never done (an exception?), do it in a `finally` block, and "
           "wait with a timeout.";
}

void wh_describe_hang(struct wh_finding *finding, const struct wh_hang *hang)
{
    static const char *const verdicts[] = {
        [WH_WAKERS_GONE] = "So it will probably never end, though other threads still run.",
        [WH_OUTLIVES] = "So it will probably never end, though daemon threads still run.",
        [WH_STANDSTILL] = "No thread can run, so only a signal could end this.",
        [WH_WAS_CLOSED] = "Closing wakes nobody, so only a signal or new traffic could end this.",
    };
    tell_chain(&finding->summary, finding, hang);
    if (hang->doom != WH_WAS_CLOSED)
        tell_waker(&finding->summary, hang);
    const char *verdict = !wh_is_task(wh_hang_end(hang)->actor) ? verdicts[hang->doom]
                          : hang->doom == WH_STANDSTILL
                              ? "Nothing can run, so only a signal could end this."
                              : "So it will probably never end, unless by a timeout.";
    wh_append(&finding->summary, " %s", verdict);
    finding->advice = g_strdup(advice_for(hang));
}
