"""Slow tasks keep both workers, so the quick tasks of "caller" start late. "fixed" adds workers."""

import time
from concurrent.futures import ThreadPoolExecutor

from stage import FIXED, losing_time, run

pool = ThreadPoolExecutor(8 if FIXED else 2, thread_name_prefix="pool")


def render():
    time.sleep(0.15)  # CULPRIT


def call():
    for _ in range(5):
        slow = [pool.submit(render) for _ in range(2)]
        with losing_time():
            pool.submit(len, "quick").result()  # VICTIM
        while not all(future.done() for future in slow):
            time.sleep(0.005)


run(caller=call)
