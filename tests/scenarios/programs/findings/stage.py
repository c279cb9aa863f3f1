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
_core_wait_ns = {}


def native_lock():
    """Zeroed memory is an unlocked pthread mutex or rwlock."""
    return ctypes.create_string_buffer(64)


@contextlib.contextmanager
def losing_time(expected_s=0.0):
    start = now()
    yield
    _lost_s.append(now() - start - expected_s)


def _note_core_wait(thread):
    with open(f"/proc/self/task/{thread.native_id}/schedstat", "rb", buffering=0) as file:
        _core_wait_ns[thread.native_id] = int(file.read().split()[1])


class Thread(threading.Thread):
    """Notes how long it lacked a core, which the kernel forgets when it ends."""

    def run(self):
        super().run()
        _note_core_wait(self)


def tell(truth):
    """Prints what the program measured, with how long its threads lacked a core."""
    for thread in threading.enumerate():
        with contextlib.suppress(OSError):
            _note_core_wait(thread)
    print(json.dumps({**truth, "core_wait_s": sum(_core_wait_ns.values()) / 1e9}))


def run(**jobs):
    """Runs each job in a thread of that name, then prints the time that the victims lost."""
    threads = [Thread(target=job, name=name) for name, job in jobs.items()]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    tell({"lost_s": sum(_lost_s)})
