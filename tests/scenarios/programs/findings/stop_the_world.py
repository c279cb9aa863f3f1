"""Free-threaded: "inspector" stops the world to search a large heap; "ticker" misses its beats."""

import gc
import threading
import time

from stage import losing_time, run

gc.disable()
heap = [[n] for n in range(1_500_000)]
done = threading.Event()


def inspect():
    for _ in range(10):
        time.sleep(0.02)
        gc.get_referrers(done)  # CULPRIT
    done.set()


def tick():
    while not done.is_set():
        with losing_time(expected_s=0.002):
            time.sleep(0.002)  # VICTIM


run(inspector=inspect, ticker=tick)
