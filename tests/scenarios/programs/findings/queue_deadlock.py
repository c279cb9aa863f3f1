"""Hangs: "producer" puts into a full queue while it holds the lock that "consumer" needs."""

import queue
import threading

from stage import run

jobs = queue.Queue(1)
stats_lock = threading.Lock()


def produce():
    with stats_lock:  # AHOLD
        for n in range(5):
            jobs.put(n)  # AWAIT


def consume():
    while True:
        jobs.get()
        with stats_lock:  # BWAIT
            pass


run(producer=produce, consumer=consume)
