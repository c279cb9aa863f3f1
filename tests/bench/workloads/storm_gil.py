"""Worst case: nothing but GIL releases, each round the cheapest system call."""

import os

from harness import in_threads, scaled, timed

null = os.open(os.devnull, os.O_WRONLY)


def work() -> None:
    for _ in range(scaled(2_000_000)):
        os.write(null, b"x")


timed(lambda: in_threads(storm=work))
