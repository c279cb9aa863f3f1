"""Hangs: "sleeper" waits on a Condition while it holds an outer lock that "waker" needs."""

import threading

from stage import run

outer_lock = threading.Lock()
changed = threading.Condition()
locked = threading.Event()


def sleep():
    with outer_lock, changed:  # AHOLD
        locked.set()
        changed.wait()  # AWAIT


def wake():
    locked.wait()
    with outer_lock, changed:  # BWAIT
        changed.notify()


run(sleeper=sleep, waker=wake)
