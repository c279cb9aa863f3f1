"""Run with -S. A sub-interpreter is the first to import threading, and then its state is freed."""

import _thread
import importlib
import sys
import time

assert "threading" not in sys.modules
interpreters = importlib.import_module(
    "_interpreters" if sys.version_info >= (3, 13) else "_xxsubinterpreters"
)
lock = _thread.allocate_lock()
lock.acquire()
_thread.start_new_thread(lock.acquire, ())
time.sleep(0.1)
other = interpreters.create()
interpreters.run_string(other, "import threading")
interpreters.destroy(other)
in_its_place = [b"A" * size for size in range(520, 120_000, 400)]
lock.release()
time.sleep(0.05)
print("{}")
