"""Threads whose time goes to known functions and states, one after another."""

import json
import threading
import time

lock = threading.Lock()
held = threading.Event()
truth = {}


def spin(seconds):
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        pass


def heavy():
    spin(0.45)


def descend(depth):
    return descend(depth - 1) if depth else spin(0.15)


def nap():
    time.sleep(0.3)  # line: nap


def hold():
    with lock:
        held.set()
        nap()


def queue_up():
    held.wait()
    start = time.perf_counter_ns()
    with lock:
        truth["queue_up"] = time.perf_counter_ns() - start


def compute():
    for name, work in (("heavy", heavy), ("descend", lambda: descend(5))):
        start = time.perf_counter_ns()
        work()
        truth[name] = time.perf_counter_ns() - start


def together(**targets):
    threads = [threading.Thread(target=target, name=name) for name, target in targets.items()]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


together(cruncher=compute)
together(waiter=queue_up, holder=hold)
together(**{"all": int, "../a;b\n\x1b[31m 名前": lambda: spin(0.05), "x" * 300: int, "ALL": int})
print(json.dumps(truth))
