"""64 threads of one pool, far apart in the timeline, and an executor with a long backlog."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

ledger = threading.Lock()
taken, counted = threading.Event(), threading.Barrier(2)


def work(number):
    if number == 60:
        with ledger:
            taken.set()
            time.sleep(0.5)
    elif number == 25:
        taken.wait()
        with ledger:
            pass
    elif number in (10, 11):
        counted.wait()
        end = time.thread_time() + 0.03
        while time.thread_time() < end:
            pass


workers = [threading.Thread(target=work, name=f"worker-{n}", args=(n,)) for n in range(64)]
for worker in workers:
    worker.start()
for worker in workers:
    worker.join()

with ThreadPoolExecutor(2, "packer") as packers:
    opened = threading.Event()
    for _ in range(2):
        packers.submit(opened.wait)
    for _ in range(50):
        packers.submit(int)
    time.sleep(0.25)
    opened.set()
