"""Hangs: "caller" waits for a future while it holds the lock that the task needs."""

import threading
from concurrent.futures import ThreadPoolExecutor

from stage import run

state_lock = threading.Lock()
pool = ThreadPoolExecutor(2, thread_name_prefix="pool")


def task():
    with state_lock:  # BWAIT
        pass


def call():
    with state_lock:  # AHOLD
        pool.submit(task).result()  # AWAIT


run(caller=call)
