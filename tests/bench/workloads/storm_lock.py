"""Worst case: nothing but uncontended threading.Lock round trips, in a second thread."""

import threading

from harness import in_threads, scaled, timed

lock = threading.Lock()


def work() -> None:
    for _ in range(scaled(4_000_000)):
        with lock:
            pass


timed(lambda: in_threads(storm=work))
