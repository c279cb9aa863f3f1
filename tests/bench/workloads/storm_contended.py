"""Worst case: four threads queue for one Lock, whose holder always lets the others run."""

import os
import threading

from harness import in_threads, scaled, timed

lock = threading.Lock()
null = os.open(os.devnull, os.O_WRONLY)


def work() -> None:
    for _ in range(scaled(25_000)):
        with lock:
            os.write(null, b"x")
            os.sched_yield()


timed(lambda: in_threads(a=work, b=work, c=work, d=work))
