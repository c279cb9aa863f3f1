"""Free-threaded: "inspector" stops the world over and over; "counter" is paused each time."""

import sys
import threading

from stage import now, run

done = threading.Event()
parked = [threading.Thread(target=done.wait) for _ in range(200)]
for thread in parked:
    thread.start()


def inspect():
    end = now() + 1
    while now() < end:
        sys._current_frames()  # CULPRIT
    done.set()


def count():
    while not done.is_set():
        sum(range(100))


run(inspector=inspect, counter=count)
