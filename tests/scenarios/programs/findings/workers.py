"""Clients wait for quick jobs behind slow ones, in the sort of pool that the argument picks.

"fixed" has a worker for each client.
"""

import collections
import queue
import sys
import threading
import time
from multiprocessing.pool import ThreadPool

from stage import FIXED, run

WORKERS = 5 if FIXED else 2


class Jobs:
    def __init__(self):
        self.waiting, self.arrived = collections.deque(), threading.Condition()

    def put(self, job):
        with self.arrived:
            self.waiting.append(job)
            self.arrived.notify()

    def get(self):
        with self.arrived:
            while not self.waiting:
                self.arrived.wait()
            return self.waiting.popleft()


def render():
    time.sleep(0.1)  # CULPRIT


def work():
    while True:
        job, done = jobs.get()
        job()
        done.set()


def call(job):
    done = threading.Event()
    jobs.put((job, done))
    done.wait()


if sys.argv[1] == "ThreadPool":
    call = ThreadPool(WORKERS).apply
else:
    jobs = Jobs() if sys.argv[1] == "deque" else queue.Queue()
    for number in range(WORKERS):
        threading.Thread(target=work, name=f"worker-{number}", daemon=True).start()


def client(job):
    return lambda: [call(job) for _ in range(3)]


run(**{f"report-{number}": client(render) for number in range(4)}, ping=client(int))
