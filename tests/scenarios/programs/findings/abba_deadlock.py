"""HANGS BY DESIGN. Symptom: readers of one shared store all freeze.

Diagnosis: two RLocks taken in opposite orders.
"reader" holds library_lock (read()) and waits for cache_lock (read()).
"sizer" holds cache_lock (size()) and waits for library_lock (size()).
"latecomer" waits for library_lock (late()): a victim, NOT part of the cycle.
Both held locks were free when taken, so recording only contended acquires
loses the owners.
"""

import threading
import time

library_lock = threading.RLock()
cache_lock = threading.RLock()
both_hold_one = threading.Barrier(3)


def read():
    with library_lock:  # AHOLD
        both_hold_one.wait()
        with cache_lock:  # AWAIT
            pass


def size():
    with cache_lock:  # BHOLD
        both_hold_one.wait()
        with library_lock:  # BWAIT
            pass


def late():
    both_hold_one.wait()
    time.sleep(0.1)
    with library_lock:  # VICTIM
        pass


jobs = {"reader": read, "sizer": size, "latecomer": late}
threads = [threading.Thread(target=f, name=name) for name, f in jobs.items()]
for t in threads:
    t.start()
for t in threads:
    t.join()
print("unexpected: no deadlock")
