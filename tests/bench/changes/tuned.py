"""The programs on which the replay was developed. Each can really make its change.

A docstring is the question for `whoheld whatif`, in which @ stands for the line marked "here".
"""

from __future__ import annotations

import queue
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from kit import compute, digest, main, together, unless


def lock_round_sleep(changed: bool) -> None:
    """--unlock lock"""
    lock = threading.Lock()

    def work() -> None:
        for _ in range(40):
            time.sleep(0.003)
            with unless(changed, lock):
                time.sleep(0.006)

    together(*[work] * 4)


def lock_then_gil(changed: bool) -> None:
    """--unlock lock"""
    lock = threading.Lock()

    def work() -> None:
        for _ in range(25):
            with unless(changed, lock):
                compute(8)

    together(*[work] * 4)


def lock_then_lock(changed: bool) -> None:
    """--unlock first"""
    first = threading.Lock()
    second = threading.Lock()

    def work() -> None:
        for _ in range(30):
            with unless(changed, first):
                time.sleep(0.008)
            with second:
                time.sleep(0.005)

    together(*[work] * 4)


def lock_then_cores(changed: bool) -> None:
    """--unlock lock"""
    lock = threading.Lock()

    def work() -> None:
        for _ in range(30):
            with unless(changed, lock):
                digest(10)

    together(*[work] * 6)


def lock_off_the_path(changed: bool) -> None:
    """--unlock lock"""
    lock = threading.Lock()

    def side() -> None:
        for _ in range(20):
            with unless(changed, lock):
                time.sleep(0.008)

    def download() -> None:
        for _ in range(16):
            time.sleep(0.05)

    together(side, side, side, download)


def lock_held_briefly(changed: bool) -> None:
    """--unlock lock"""
    lock = threading.Lock()

    def work() -> None:
        for _ in range(800):
            time.sleep(0.0003)
            with unless(changed, lock):
                time.sleep(0.0001)

    together(*[work] * 8)


def more_workers(changed: bool) -> None:
    """--workers pool=8"""
    compute(100)
    with ThreadPoolExecutor(8 if changed else 2) as pool:
        list(pool.map(time.sleep, [0.03] * 60))


def fewer_workers(changed: bool) -> None:
    """--workers pool=3"""
    with ThreadPoolExecutor(3 if changed else 8) as pool:
        for _ in range(3):
            list(pool.map(time.sleep, [0.04] * 16))
            time.sleep(0.03)


def workers_long_task(changed: bool) -> None:
    """--workers pool=12"""
    with ThreadPoolExecutor(12 if changed else 2) as pool:
        list(pool.map(time.sleep, [0.05] * 14 + [0.45] + [0.05] * 9))


def workers_then_gil(changed: bool) -> None:
    """--workers pool=16"""

    def task(_: int) -> None:
        time.sleep(0.012)
        compute(5)

    with ThreadPoolExecutor(16 if changed else 2) as pool:
        list(pool.map(task, range(100)))


def workers_then_lock(changed: bool) -> None:
    """--workers pool=12"""
    lock = threading.Lock()

    def task(_: int) -> None:
        time.sleep(0.015)
        with lock:
            time.sleep(0.005)

    with ThreadPoolExecutor(12 if changed else 2) as pool:
        list(pool.map(task, range(90)))


def more_connections(changed: bool) -> None:
    """--workers slots=6"""
    slots = threading.Semaphore(6 if changed else 2)

    def client() -> None:
        for _ in range(12):
            time.sleep(0.005)
            with slots:
                time.sleep(0.02)

    together(*[client] * 8)


def stage_then_stage(changed: bool) -> None:
    """--faster @=80"""
    parsed: queue.Queue[int | None] = queue.Queue(4)
    checked: queue.Queue[int | None] = queue.Queue(4)

    def read() -> None:
        for item in range(80):
            time.sleep(0.003)
            parsed.put(item)
        parsed.put(None)

    def check() -> None:
        for item in iter(parsed.get, None):
            time.sleep(0.0024 if changed else 0.012)  # here
            checked.put(item)
        checked.put(None)

    def write() -> None:
        for _ in iter(checked.get, None):
            time.sleep(0.007)

    together(read, check, write)


def line_off_the_path(changed: bool) -> None:
    """--faster @=90"""

    def side() -> None:
        digest(80 if changed else 800)  # here

    def download() -> None:
        for _ in range(30):
            time.sleep(0.03)

    together(side, download)


def line_under_lock(changed: bool) -> None:
    """--faster @=50"""
    lock = threading.Lock()

    def work() -> None:
        for _ in range(25):
            compute(1)
            with lock:
                time.sleep(0.004 if changed else 0.008)  # here
                time.sleep(0.002)

    together(*[work] * 4)


def line_before_barrier(changed: bool) -> None:
    """--faster @=75"""
    barrier = threading.Barrier(3)

    def slow() -> None:
        for _ in range(12):
            time.sleep(0.015 if changed else 0.06)  # here
            barrier.wait()
            time.sleep(0.02)
            barrier.wait()

    def quick() -> None:
        chance = random.Random(1)
        for _ in range(12):
            time.sleep(chance.uniform(0.02, 0.04))
            barrier.wait()
            barrier.wait()

    together(slow, quick, quick)


def gil_bound(_: bool) -> None:
    """--no-gil"""
    compute(150)
    together(*[lambda: compute(180)] * 4)


def gil_then_lock(_: bool) -> None:
    """--no-gil"""
    lock = threading.Lock()

    def work() -> None:
        for _ in range(20):
            compute(2)
            with lock:
                compute(9)

    together(*[work] * 4)


def gil_convoy(_changed: bool) -> None:
    """--no-gil"""
    done = threading.Event()

    def hog() -> None:
        while not done.is_set():
            compute(1)

    background = threading.Thread(target=hog)
    background.start()
    for _ in range(140):
        time.sleep(0.002)
    done.set()
    background.join()


def gil_hardly_used(_: bool) -> None:
    """--no-gil"""

    def work() -> None:
        for _ in range(40):
            time.sleep(0.018)
            compute(1)

    together(*[work] * 4)


if __name__ == "__main__":
    main(globals())
