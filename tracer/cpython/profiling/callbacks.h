/* What sys.monitoring calls, from 3.12. */
#pragma once

#include "tracer/cpython/profiling/profiling.h"

enum {
    WH_PY_PROFILER_TOOL = 2,
    WH_PY_TIMING_TOOL = 3,
    WH_PY_COUNTING_TOOL = 4,
};

/* The last has no name. */
extern struct wh_py_callback {
    int tool;
    struct wh_py_method_definition definition; /* named after its event */
} wh_py_callbacks[];

/* DISABLE and MISSING of sys.monitoring, which must be set before any callback runs. */
extern PyObject *wh_py_disable, *wh_py_missing;
