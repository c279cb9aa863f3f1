"""Hangs: "careless" ends without releasing the lock that "patient" then waits for."""

import threading

from stage import run

spool_lock = threading.Lock()


def forget():
    spool_lock.acquire()  # CULPRIT


def wait():
    with spool_lock:  # VICTIM
        pass


run(careless=forget)
run(patient=wait)
