"""The thread "janitor" collects a large heap; "ticker" misses its beats. "fixed" shrinks it."""

import gc
import threading
import time

from stage import FIXED, losing_time, run

gc.disable()
heap = [[n] for n in range(100 if FIXED else 1_500_000)]
if FIXED:
    gc.freeze()
done = threading.Event()


def tidy():
    for _ in range(6):
        time.sleep(0.03)
        gc.collect()  # CULPRIT
    done.set()


def tick():
    while not done.is_set():
        with losing_time(expected_s=0.002):
            time.sleep(0.002)  # VICTIM


run(janitor=tidy, ticker=tick)
