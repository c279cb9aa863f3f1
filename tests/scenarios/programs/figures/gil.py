"""Threads that hold the GIL, give it up, and have it taken from them."""

import ctypes
import itertools
import os
import threading
import time

from timing import PAUSE, now, run, spawn, timed, truth, wait_for

sleep_with_gil = ctypes.PyDLL(None).usleep


def alone():
    with timed("held"):
        end = time.monotonic() + PAUSE / 2
        while time.monotonic() < end:
            pass
    time.sleep(PAUSE / 4)


def releases():
    null = os.open(os.devnull, os.O_WRONLY)
    for _ in range(5000):
        os.write(null, b"x")


def rivals():
    """Two threads note the time as they compute. Merged, the notes show who ran when."""
    notes, end = [], now() + int(1.5 * PAUSE * 1e9)

    def compute(name):
        while now() < end:
            notes.append((now(), name))
            for _ in range(200):
                pass

    names = ("rival-a", "rival-b")
    start = now()
    for thread in [spawn(name, compute, name) for name in names]:
        thread.join()
    whole = now() - start

    notes.sort()
    turns = [(name, list(turn)) for name, turn in itertools.groupby(notes, lambda note: note[1])]
    ran = {name: sum(t[-1][0] - t[0][0] for who, t in turns if who == name) for name in names}
    for name, other in (names, names[::-1]):
        own = [index for index, (who, _) in enumerate(turns) if who == name]
        waited = sum(t[-1][0] - t[0][0] for who, t in turns[own[0] : own[-1]] if who == other)
        truth[name] = {
            "held": [ran[name], whole - ran[other]],
            "wait": [waited, whole - ran[name]],
            "turns": len(own),
        }


def long_call():
    """The waiter gets its lock after one pause, and the GIL only after another."""
    lock = threading.Lock()
    lock.acquire()
    thread = spawn("long_call-waiter", wait_for, lock.acquire)
    time.sleep(PAUSE / 2)
    with timed("held"):
        lock.release()
        sleep_with_gil(int(PAUSE * 1e6))
    thread.join()


run(in_turn=[alone, releases, rivals, long_call])
