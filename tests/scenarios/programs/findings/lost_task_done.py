"""Hangs: the main thread joins a queue whose consumer never calls task_done()."""

import queue
import threading

jobs = queue.Queue()


def consume():
    while True:
        jobs.get()  # BWAIT


threading.Thread(target=consume, name="consumer").start()
jobs.put("job")
jobs.join()  # AWAIT
