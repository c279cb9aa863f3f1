"""Two exporters keep both connections of a pool, a "queue" or a "semaphore", while they sleep.

"fixed" makes the pool big enough for everyone.
"""

import queue
import sys
import threading
import time

from stage import FIXED, losing_time, run

size = 4 if FIXED else 2
if sys.argv[1] == "queue":
    connections = queue.Queue()
    for _ in range(size):
        connections.put(None)
    borrow, give_back = connections.get, lambda: connections.put(None)
else:
    slots = threading.Semaphore(size)
    borrow, give_back = slots.acquire, slots.release
done = threading.Event()


def export():
    for _ in range(8):
        borrow()
        time.sleep(0.1)  # CULPRIT
        give_back()
        time.sleep(0.002)
    done.set()


def serve():
    while not done.is_set():
        with losing_time():
            borrow()  # VICTIM
        give_back()
        time.sleep(0.005)


run(exporter_a=export, exporter_b=export, request_a=serve, request_b=serve)
