"""What the programs here share: named threads, a stopwatch for victims, and pthread locks."""

import contextlib
import ctypes
import json
import sys
import threading
import time

FIXED = "fixed" in sys.argv
now = time.perf_counter
# Calls through `libc` let go of the GIL; calls through `libc_with_gil` keep it.
libc = ctypes.CDLL(None)
libc_with_gil = ctypes.PyDLL(None)
_lost_s = []


def native_lock():
    """Zeroed memory is an unlocked pthread mutex or rwlock."""
    return ctypes.create_string_buffer(64)


@contextlib.contextmanager
def losing_time(expected_s=0.0):
    start = now()
    yield
    _lost_s.append(now() - start - expected_s)


def run(**jobs):
    """Runs each job in a thread of that name, then prints the time that the victims lost."""
    threads = [threading.Thread(target=job, name=name) for name, job in jobs.items()]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    print(json.dumps({"lost_s": sum(_lost_s)}))
