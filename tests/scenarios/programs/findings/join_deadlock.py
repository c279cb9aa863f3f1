"""Hangs: "closer" joins "worker" while it holds the lock that "worker" needs."""

import threading

from stage import run

state_lock = threading.Lock()


def work():
    with state_lock:  # BWAIT
        pass


def close():
    worker = threading.Thread(target=work, name="worker")
    with state_lock:  # AHOLD
        worker.start()
        worker.join()  # AWAIT


run(closer=close)
