"""Holds that the coarse clock times, which end in other ways than they began."""

import queue
import threading
import time

hot, cold = threading.Lock(), threading.Lock()
asked, done = queue.SimpleQueue(), queue.SimpleQueue()


def warm_up():
    for _ in range(100):
        with hot:
            pass


def release_when_asked():
    while asked.get():
        hot.release()
        done.put(True)


def overlap():
    end = time.monotonic() + 0.5
    while time.monotonic() < end:
        warm_up()
        with hot:
            cold.acquire()
        cold.release()
        sum(range(20_000))


threading.Thread(target=release_when_asked).start()
end = time.monotonic() + 0.3
while time.monotonic() < end:
    warm_up()
    hot.acquire()
    asked.put(True)
    done.get()
asked.put(False)
threading.Thread(target=overlap, name="overlap").start()
print("{}")
