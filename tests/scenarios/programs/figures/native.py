"""Uses the pthread locks of native.c, whose library is the argument."""

import ctypes
import errno
import sys
import time
from ctypes import c_long
from functools import partial

from timing import PAUSE, at_most, contend, own_truth, run, spawn, timed, wait_for

library = ctypes.CDLL(sys.argv[1])
PAUSE_MS = c_long(int(PAUSE * 1000))


def mutex():
    contend(library.lock_table, library.unlock_table)


def giving_up():
    def give_up():
        for _ in range(3):
            assert library.lock_gate(c_long(0)) == errno.EBUSY
        with timed("wait"):
            assert library.lock_gate(PAUSE_MS) == errno.ETIMEDOUT

    with at_most("held"):
        library.lock_gate(c_long(-1))
        with timed("held"):
            spawn("giving_up-waiter", give_up).join()
        library.unlock_gate()


def contend_for_rwlock(which, first, second):
    contend(partial(first, which), partial(library.unlock_rwlock, which), partial(second, which))


def writer():
    contend_for_rwlock(0, library.lock_to_write, library.lock_to_read)


def reader():
    contend_for_rwlock(1, library.lock_to_read, library.lock_to_write)


def sharing():
    contend_for_rwlock(1, library.lock_to_read, library.lock_to_read)


def condition():
    wait_for(library.wait_on_condition, PAUSE_MS)


def counted():
    threads = [spawn(f"counter-{number}", library.count, c_long(100_000)) for number in range(3)]
    library.count_in_native_thread(c_long(100_000))
    for thread in threads:
        thread.join()


def reused_address():
    library.reuse_one_address(c_long(25))


def computing():
    library.compute(c_long(100))
    time.sleep(PAUSE / 3)
    own_truth()["cpu"] = time.thread_time_ns()


run(
    together=[mutex, giving_up, writer, reader, condition],
    in_turn=[sharing, counted, reused_address, computing],
)
