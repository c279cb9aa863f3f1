/* A hang in words, with how sure it is. */
#include "analysis/findings/hang.h"
#include "analysis/findings/roots.h"

static bool awaits_lock(const struct wh_hang *hang)
{
    const struct wh_resource *resource = wh_hang_end(hang)->resource;
    return resource && resource->category == WH_CATEGORY_LOCK && hang->op == WH_OP_ACQUIRE;
}

static void tell_chain(char **text, const struct wh_hang *hang)
{
    const struct wh_part *chain = &hang->chain.part;
    const struct wh_link *end = wh_hang_end(hang);
    g_autofree char *place = wh_stack_place(end->stack);
    wh_append(text, "%s%s", hang->first->actor->name,
              hang->purpose == WH_AT_EXIT ? ", at exit," : "");
    if (chain->length > 1)
        wh_append(text, " waits%s for %s, which", chain->length > 2 ? " by way of others" : "",
                  end->actor->name);
    g_autofree char *awaited = end->syscall ? NULL : wh_name_awaited(end->resource, hang->op);
    if (!end->syscall)
        wh_append(text, " waits at %s for %s%s.", place, awaited,
                  wh_is_task(end->actor) && hang->doom != WH_STANDSTILL ? "" : " with no timeout");
    else
        wh_append(text, " waits at %s on a descriptor that has been closed%s%s.", place,
                  *end->syscall->address ? ", the socket for " : "", end->syscall->address);
    if (chain->links[0].actor != hang->first->actor)
        wh_append(text, " The chain shows only its last %d links.", WH_LONGEST_CHAIN);
}

static void tell_waker(char **text, const struct wh_hang *hang)
{
    const char *fate = hang->waker_ended  ? "has ended"
                       : hang->waker_left ? "has ended its task"
                                          : "is itself waiting for good";
    if (hang->loan) {
        g_autofree char *place =
            wh_stack_place(wh_borrowing_call(hang->loan->resource, hang->loan->stack, NULL));
        wh_append(text, " It has itself borrowed from that at %s, and not given back.", place);
    } else if (hang->doom == WH_NEVER_DONE) {
        wh_append(text, " That is empty, and its consumers have ended or wait for more.");
    } else if (hang->waker_stack) {
        g_autofree char *place = wh_stack_place(hang->waker_stack);
        wh_append(text, " Such a wait is ended by %s at %s, which %s.", hang->waker->name, place,
                  fate);
    } else if (hang->waker) {
        wh_append(text, " %s might have ended the wait, but %s.", hang->waker->name, fate);
    } else if (awaits_lock(hang)) {
        wh_append(text, " Its holder cannot be told from outside.");
    } else {
        wh_append(text, " %s was seen to end such a wait.",
                  wh_is_task(wh_hang_end(hang)->actor) ? "Nobody" : "No thread");
    }
}

static const char *advice_for(const struct wh_hang *hang)
{
    const struct wh_link *end = wh_hang_end(hang);
    if (hang->doom == WH_WAS_CLOSED)
        return "Wake the thread before closing: call shutdown() on the socket, or have it also "
               "wait on a pipe or with a timeout.";
    if (hang->loan)
        return "Give back what was borrowed before asking for more. A read lock cannot become a "
               "write lock while it is held.";
    if (awaits_lock(hang))
        return wh_hang_end(hang)->resource->process->forked
                   ? "This process was forked, perhaps while another thread held that lock. Start "
                     "children with the \"spawn\" or \"forkserver\" method, or make a new lock in "
                     "the child."
                   : "Look for an acquire() with no release: in a thread that waits here too, or "
                     "in one that has ended. A `with` statement shows the holder, and always "
                     "releases.";
    if (hang->op == WH_OP_JOIN)
        return "Call task_done() for every item, in a `finally` block, and keep the consumers "
               "alive through exceptions.";
    if (hang->waker && hang->waker->thread->exception)
        return "Handle that exception, or pass it on to those who wait, from a `finally` block. "
               "Wait with a timeout.";
    if (hang->waker_left)
        return WH_ADVICE_ON_LOST_TASK;
    if (hang->purpose == WH_AT_EXIT)
        return "Python waits for executors' workers and for threads that are not daemons before it "
               "runs atexit handlers. Tell this thread to stop before the main code ends, or make "
               "it a daemon thread.";
    if (wh_library_frame(end->stack, "/asyncio/base_events.py", "_run_once"))
        return "The thread waits inside its own event loop, which cannot run meanwhile. Use "
               "`await` here, or make this call from another thread.";
    if (hang->op == WH_OP_GET)
        return "Have the producer send an end marker for each consumer in a `finally` block, or "
               "get with a timeout.";
    if (end->resource->category == WH_CATEGORY_LOCK)
        return "A notify() wakes only those who wait at that moment, and only one of them. Test "
               "the condition before each wait, as wait_for() does, and call notify_all() on every "
               "path that changes it.";
    if (!hang->waker)
        return "Find what should end this wait: it never ran, or it is this thread's own next "
               "step. Wait with a timeout.";
    return "Find the path on which that thread skips this, do it in a `finally` block, and wait "
           "with a timeout.";
}

void wh_describe_hang(struct wh_finding *finding, const struct wh_hang *hang)
{
    static const char *const verdicts[] = {
        [WH_WAKERS_GONE] = "So it will probably never end, though other threads still run.",
        [WH_OUTLIVES] = "So it will probably never end, though daemon threads still run.",
        [WH_NEVER_DONE] = "So an item was probably taken and never marked as done.",
        [WH_STANDSTILL] = "No thread can run, so only a signal could end this.",
        [WH_WAS_CLOSED] = "Closing wakes nobody, so only a signal or new traffic could end this.",
    };
    tell_chain(&finding->summary, hang);
    if (hang->doom != WH_WAS_CLOSED)
        tell_waker(&finding->summary, hang);
    const char *verdict = !wh_is_task(wh_hang_end(hang)->actor) ? verdicts[hang->doom]
                          : hang->doom == WH_STANDSTILL
                              ? "Nothing can run, so only a signal could end this."
                              : "So it will probably never end, unless by a timeout.";
    wh_append(&finding->summary, " %s", verdict);
    finding->advice = g_strdup(advice_for(hang));
}
