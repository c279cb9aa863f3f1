/* The handlers of _thread.lock, for other locks that take its place. */
#pragma once

#include "tracer/cpython/wrap.h"

wh_py_handler wh_py_acquire_plain_lock, wh_py_release_plain_lock;
