"""Makes the tracer's tables grow, and forks, for a memory profiler to watch."""

import os
import threading
import time


def make_locks():
    return [threading.Lock() for _ in range(30_000)]


locks = make_locks()
for lock in locks:
    with lock:
        pass
time.sleep(0.3)
start = time.monotonic()
child = os.fork()
if not child:
    os._exit(0)
# The tracer waits 2 s for a recorder that is stuck.
print("child", os.waitpid(child, 0)[1], "stalled", time.monotonic() - start > 2)
