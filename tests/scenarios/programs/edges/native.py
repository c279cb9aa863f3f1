"""Runs one case with a native library: native.py CASE LIBRARY."""

import ctypes
import os
import sys
import threading
import time

from timing import PAUSE, run, spawn, timed, truth, wait_for

library = ctypes.CDLL(sys.argv[2])


def gil_lookalike():
    truth["result"] = library.use_gil_lookalike()


def readers():
    """One reader stays, a writer waits for it, and another reader keeps passing through."""

    def write():
        wait_for(library.lock_to_write)
        library.unlock()

    def pass_through():
        for _ in range(50):
            with timed("held"):
                library.lock_to_read()
                library.unlock()
            time.sleep(PAUSE / 50)

    library.lock_to_read()
    writer = spawn("writer", write)
    spawn("passer", pass_through).join()
    library.unlock()
    writer.join()


def crowded():
    """Uses native locks while there are so many others that the tracer has to forget some."""

    def spin():
        with timed("held"):
            library.lock_until_stopped()
        time.sleep(PAUSE)

    spinner = spawn("spinner", spin)
    library.lock_to_read()
    with timed("held"):
        kept = [threading.Lock() for _ in range(76_000)]
        for _ in range(40):
            kept[:1000] = [threading.Lock() for _ in range(1000)]
            time.sleep(0.01)
    library.unlock()
    library.stop()
    spinner.join()


def fork_beside_waits():
    library.keep_locked()
    waiter = spawn("waiter", library.lock_until_stopped)
    truth["statuses"] = []
    for _ in range(10):
        truth["statuses"].append(os.waitpid(os.fork() or os._exit(7), 0)[1] >> 8)
    library.stop()
    waiter.join()


def interrupted():
    """A signal's handler takes a mutex in the middle of this thread's use of a Lock."""
    mine = threading.Lock()
    library.lock_on_signals(100)
    with timed("loop"):
        for _ in range(1_000_000):
            with mine:
                pass
    library.lock_on_signals(0)
    time.sleep(PAUSE)


def hold_in_child():
    if os.fork():
        os.wait()
        os._exit(0)
    child_lock = threading.Lock()
    with child_lock, timed("held"):
        time.sleep(PAUSE / 3)
    with timed("free"):
        time.sleep(PAUSE)


if sys.argv[1] in ("hold_in_child", "interrupted"):  # These need the main thread.
    globals()[sys.argv[1]]()
    run()
else:
    run(in_turn=[globals()[sys.argv[1]]])
