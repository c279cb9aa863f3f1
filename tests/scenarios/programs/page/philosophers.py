"""A pool of 12 threads, each with one fork and waiting for the next. Two others want a fork too."""

import threading
from concurrent.futures import ThreadPoolExecutor

SEATS = 12
forks = [threading.Lock() for _ in range(SEATS)]
seated = threading.Barrier(SEATS + 2)


def dine(seat):
    with forks[seat]:
        seated.wait()
        with forks[(seat + 1) % SEATS]:
            pass


def wash_up():
    seated.wait()
    with forks[0]:
        pass


pool = ThreadPoolExecutor(SEATS + 2, "the-philosophers-of-the-long-table-by-the-window")
for seat in range(SEATS):
    pool.submit(dine, seat)
for _ in range(2):
    pool.submit(wash_up)
pool.shutdown()
