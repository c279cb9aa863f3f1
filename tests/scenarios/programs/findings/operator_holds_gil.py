"""The thread "mathematician" keeps the GIL in one big-integer power; "ticker" misses its beats."""

import threading
import time

from stage import losing_time, run

done = threading.Event()


def innocent(number):
    return number.bit_length()


def calculate(exponent=1_200_000):
    for _ in range(3):
        time.sleep(0.05)
        power = 7**exponent  # CULPRIT
        innocent(power)
    done.set()


def tick():
    while not done.is_set():
        with losing_time(expected_s=0.005):
            time.sleep(0.005)  # VICTIM


run(mathematician=calculate, ticker=tick)
