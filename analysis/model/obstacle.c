#include "analysis/model/obstacle.h"

#include <glib.h>

static const char *const explanations[] = {
    [WH_OBSTACLE_NONE] = "LTTng did not take it in",
    [WH_OBSTACLE_SECCOMP] = "its seccomp filter may forbid system calls that the tracer needs",
    [WH_OBSTACLE_IDENTITY] = "it changed its privileges in a way that the tracer could not follow",
    [WH_OBSTACLE_NAMESPACE] = "it entered a namespace to which the tracer could not follow",
    [WH_OBSTACLE_MEMORY_LIMIT] = "its limit on memory (ulimit -v or -d) leaves the tracer no room",
    [WH_OBSTACLE_DESCRIPTOR_LIMIT] = "its limit on open files (ulimit -n) is too low for LTTng",
    [WH_OBSTACLE_THREAD_LIMIT] = "it may be short of room for threads (ulimit -u, pids.max)",
    [WH_OBSTACLE_MEMORY_PROFILER] = "a tool such as a memory profiler intercepts its allocations",
    [WH_OBSTACLE_NO_LTTNG] = "LTTng could not be started in it",
    [WH_OBSTACLE_UNKNOWN_LIBRARY] = "its glibc or LTTng-UST does not work as this whoheld expects",
    [WH_OBSTACLE_RESTARTS] =
        "it made the tracer step aside too often, by calls such as setuid or unshare",
};
G_STATIC_ASSERT(G_N_ELEMENTS(explanations) == WH_COUNT_OF(obstacle));

const char *wh_obstacle_explanation(enum wh_obstacle obstacle)
{
    return obstacle < G_N_ELEMENTS(explanations) ? explanations[obstacle]
                                                 : "of something that only a later whoheld knows";
}
