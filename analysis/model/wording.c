#include "analysis/model/wording.h"

#define INITIALISER                                                                                \
    {                                                                                              \
        .contention_advice = "The first caller runs an initialiser, and the others wait for it. "  \
                             "Make that first call before the threads start.",                     \
        .cycle_advice = "An initialiser that calls Python can lose the GIL to a thread that then " \
                        "waits for it. Make the first call before the threads start, or release "  \
                        "the GIL before the initialiser and take it again inside."                 \
    }

static const struct wh_wording wordings[WH_COUNT_OF(kind)] = {
    [WH_KIND_GIL] =
        {"GIL", "the GIL", .paused = "kept the GIL", .stalled = "kept the GIL without a break",
         .cycle_advice =
             "Native code must release the GIL before it blocks on a lock whose holder may need "
             "the GIL (Py_BEGIN_ALLOW_THREADS; ctypes.CDLL rather than PyDLL).",
         .gc_advice = " gc.freeze() sets long-lived data aside once it is loaded."},
    [WH_KIND_WORLD] = {"stop-the-world", "the end of a stop-the-world pause",
                       .paused = "stopped the world",
                       .stall_advice =
                           "Without the GIL, some operations pause every other thread: changing a "
                           "class, walking the heap or other threads' frames, setting a trace "
                           "function. Do this one less often, or before the threads start."},
    [WH_KIND_OBJECT_LOCK] = {.by_type = "the lock of a shared %s object",
                             .before_type = "per-object lock of ",
                             .contention_advice =
                                 "Without the GIL each object has a lock of its own. Give each "
                                 "thread its own object, and combine the results afterwards."},
    [WH_KIND_FILE_LOCK] =
        {.by_name = "the lock of the buffered file %s",
         .contention_advice =
             "A buffered file takes one write at a time, and print() waits for it. Write less, "
             "make whatever reads the output keep up, or hand the lines to one writer thread."},
    [WH_KIND_TASK] = {.type = "tasks awaited"},
    [WH_KIND_TASK_FUTURE] = {.type = "Future"},
    [WH_KIND_STATIC_GUARD] = INITIALISER,
    [WH_KIND_ONCE] = INITIALISER,
    [WH_KIND_FLOCK] = {.by_name = "the lock on %s"},
    [WH_KIND_RANGE_LOCK] = {.by_name = "the lock on %s",
                            .release_advice = "If the file is a database, a transaction keeps the "
                                              "lock: commit before anything slow."},
    [WH_KIND_IMPORT_LOCK] =
        {.by_name = "the import lock of %s",
         .contention_advice =
             "Import the module before the threads start, or move the slow work out of its body.",
         .cycle_advice =
             "A module's body runs with its import lock held. Do not wait for threads or locks "
             "there: move that into a function that is called after the import."},
};

const struct wh_wording *wh_wording_of(enum wh_kind kind)
{
    return &wordings[kind];
}
