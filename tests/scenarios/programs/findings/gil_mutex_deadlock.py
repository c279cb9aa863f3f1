"""Hangs with no Python code able to run.

"callback" holds a native mutex and needs the GIL; "caller" holds the GIL and needs the mutex.
"""

import threading
import time

from stage import libc, libc_with_gil, native_lock, run

mutex = native_lock()
taken = threading.Event()


def call_back():
    libc.pthread_mutex_lock(mutex)  # AHOLD
    taken.set()
    time.sleep(0.3)  # AWAIT
    libc.pthread_mutex_unlock(mutex)


def call():
    taken.wait()
    libc_with_gil.pthread_mutex_lock(mutex)  # BWAIT


run(callback=call_back, caller=call)
