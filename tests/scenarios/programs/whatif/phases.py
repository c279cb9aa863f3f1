"""A job of four phases, each with its own limit. It prints how long each took."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor

cache_lock = threading.Lock()
side_lock = threading.Lock()
slots = threading.Semaphore(1)
took = {}


def phase(name, *targets):
    threads = [threading.Thread(target=target, name=target.__name__) for target in targets]
    start = time.monotonic_ns()
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    took[name] = time.monotonic_ns() - start


def look_up():
    for _ in range(5):
        with cache_lock:
            time.sleep(0.025)  # LOOK_UP


def download():
    time.sleep(0.6)  # DOWNLOAD


def tidy():
    for _ in range(2):
        with side_lock:
            time.sleep(0.05)  # TIDY


def fan_out():
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(time.sleep, [0.05] * 16))


def borrow():
    for _ in range(3):
        with slots:
            time.sleep(0.04)


phase("lock", *[look_up] * 4)
phase("line", download, *[tidy] * 4)
phase("pool", fan_out)
phase("slots", *[borrow] * 3)
print(json.dumps(took))
