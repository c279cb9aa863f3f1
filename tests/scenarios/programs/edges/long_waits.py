"""Waits that are longer than they look: long_waits.py WHAT. Prints how long the wait took."""

import json
import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

lock = threading.Lock()
other = threading.Lock()


def handle(*_):
    with other:
        pass


def give_up(*_):
    raise TimeoutError


def wait_under_signals(handler, interval, **options):
    signal.signal(signal.SIGALRM, handler)
    signal.setitimer(signal.ITIMER_REAL, 0.1, interval)
    start = time.monotonic_ns()
    try:
        lock.acquire(**options)
    except TimeoutError:
        pass
    print(json.dumps({"wait_ns": time.monotonic_ns() - start}))
    signal.setitimer(signal.ITIMER_REAL, 0)


def interrupted():
    threading.Timer(0.6, lock.release).start()
    wait_under_signals(handle, 0.01, timeout=100)


def timed_out():
    wait_under_signals(handle, 0.01, timeout=0.5)


def raised():
    wait_under_signals(give_up, 0)


def never_resumed():
    wait_under_signals(lambda *_: os._exit(0), 0)


def old():
    pool = ThreadPoolExecutor(1)
    pool.submit(lock.acquire)
    pool.submit(print)
    time.sleep(2)
    print("ready", flush=True)
    time.sleep(100)


lock.acquire()
globals()[sys.argv[1]]()
