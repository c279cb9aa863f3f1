"""HANGS BY DESIGN. Symptom: a thread pool stops at 0% CPU with tasks still queued.

Diagnosis: pool starvation. Both workers ("pool_0", "pool_1") wait in
Future.result at parent() for child tasks queued behind them in the same
two-worker executor. MainThread is a victim.
No lock is held and there is no lock cycle: a search for cycles finds nothing.
Right answer: every thread waits with no timeout, every worker on a future.
Control: argument "fixed" adds a third worker and the program ends.
"""

import sys
import time
from concurrent.futures import ThreadPoolExecutor

pool = ThreadPoolExecutor(3 if "fixed" in sys.argv else 2, thread_name_prefix="pool")


def child(n):
    return n * n


def parent(n):
    time.sleep(0.1)  # lets both parents take a worker first
    return pool.submit(child, n).result()  # CULPRIT


futures = [pool.submit(parent, n) for n in (2, 3)]
for future in futures:
    future.result()  # VICTIM
print("finished")
