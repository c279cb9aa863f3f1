"""The thread "keeper" sleeps with a multiprocessing.Lock."""

import multiprocessing
import threading
import time

from stage import losing_time, run

ledger_lock = multiprocessing.get_context("fork").Lock()
done = threading.Event()


def keep():
    for _ in range(10):
        with ledger_lock:
            time.sleep(0.06)  # CULPRIT
        time.sleep(0.01)
    done.set()


def post():
    while not done.is_set():
        with losing_time(), ledger_lock:  # VICTIM
            pass
        time.sleep(0.002)


run(keeper=keep, poster=post)
