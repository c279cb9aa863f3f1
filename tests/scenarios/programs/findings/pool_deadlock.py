"""Hangs: each of two threads has one of a semaphore's two slots and waits for a second."""

import threading

from stage import run

slots = threading.Semaphore(2)
both_hold_one = threading.Barrier(2)


def copy():
    with slots:  # AHOLD
        both_hold_one.wait()
        with slots:  # AWAIT
            pass


run(copier_a=copy, copier_b=copy)
