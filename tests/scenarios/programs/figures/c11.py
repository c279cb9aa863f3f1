"""Uses C11's mtx_t and cnd_t as a native library would, and checks what each call returns."""

import ctypes
import time
from functools import partial

from timing import PAUSE, contend, run, spawn, timed

libc = ctypes.CDLL(None)
SUCCESS, BUSY, TIMED_OUT = 0, 1, 4
RECURSIVE, TIMED = 1, 2


def new_mutex(kind=TIMED):
    mutex = ctypes.create_string_buffer(64)
    assert libc.mtx_init(mutex, kind) == SUCCESS
    return mutex


def soon():
    return (ctypes.c_long * 2)(*divmod(time.time_ns() + int(PAUSE * 1e9), 10**9))


def contended():
    mutex = new_mutex()
    contend(partial(libc.mtx_lock, mutex), partial(libc.mtx_unlock, mutex))
    libc.mtx_destroy(mutex)


def giving_up():
    def give_up():
        assert libc.mtx_trylock(mutex) == BUSY
        assert libc.mtx_timedlock(mutex, soon()) == TIMED_OUT

    mutex = new_mutex(TIMED | RECURSIVE)
    assert libc.mtx_lock(mutex) == libc.mtx_lock(mutex) == SUCCESS
    spawn("giving_up-waiter", give_up).join()
    assert libc.mtx_unlock(mutex) == libc.mtx_unlock(mutex) == SUCCESS


def condition():
    mutex, changed = new_mutex(), ctypes.create_string_buffer(64)
    libc.cnd_init(changed)
    libc.mtx_lock(mutex)
    with timed("wait"):
        assert libc.cnd_timedwait(changed, mutex, soon()) == TIMED_OUT
    libc.mtx_unlock(mutex)


run(together=[contended, giving_up, condition], in_turn=[])
