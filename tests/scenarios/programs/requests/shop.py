"""What the shop does, whatever its framework: an export holds the lock that an item needs."""

import threading
import time

cache_lock = threading.Lock()


def export():
    with cache_lock:
        time.sleep(0.3)  # HOLD
    return "exported"


def item(number):
    with cache_lock:  # WAIT
        return f"item {number}"
