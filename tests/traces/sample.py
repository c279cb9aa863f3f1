"""What the recorded traces are of: a little of every kind of event."""

import gc
import queue
import threading
import time

config_lock = threading.Lock()
stats_lock = threading.Lock()
outbox: "queue.Queue[int]" = queue.Queue(2)


def reload() -> None:
    for _ in range(4):
        with config_lock, stats_lock:
            time.sleep(0.05)
        outbox.get()


def serve() -> None:
    for number in range(6):
        time.sleep(0.001)
        with config_lock:
            pass
        outbox.put(number)


garbage = [[number] for number in range(30_000)]
gc.collect()
threads = [threading.Thread(target=job, name=job.__name__) for job in (reload, serve)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
