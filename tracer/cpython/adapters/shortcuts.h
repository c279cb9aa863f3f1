/* The short ways through Lock and RLock, for a lock that this thread knows and nobody wants. */
#pragma once

#include "tracer/cpython/wrap.h"

wh_py_front wh_py_enter_lock;
wh_py_front wh_py_enter_rlock;
wh_py_front wh_py_exit_lock;
