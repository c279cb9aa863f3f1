"""Three clients wait for session_lock, whose holder "middle" only waits for disk_lock.

The root culprit is "syncer", which sleeps with disk_lock.
"""

import threading
import time

from stage import run

session_lock = threading.Lock()
disk_lock = threading.Lock()
done = threading.Event()


def sync():
    for _ in range(8):
        with disk_lock:
            time.sleep(0.1)  # CULPRIT
        time.sleep(0.01)
    done.set()


def save():
    while not done.is_set():
        with session_lock, disk_lock:  # MIDDLE
            pass
        time.sleep(0.003)


def serve():
    while not done.is_set():
        with session_lock:  # VICTIM
            pass
        time.sleep(0.003)


run(syncer=sync, middle=save, client_a=serve, client_b=serve, client_c=serve)
