/* The standard library's modules whose frames only pass a call on to a lock. */
#pragma once

static const char *const wh_py_libraries[] = {
    "threading",
    "queue",
    "concurrent.futures._base",
    "concurrent.futures.thread",
    "multiprocessing.context",
    "multiprocessing.synchronize",
    "multiprocessing.queues",
    "importlib._bootstrap",
    "_frozen_importlib",
};
