"""What the suites beside this test."""

import threading
import time


class Ledger:
    def __init__(self):
        self.lock = threading.Lock()


class Audit:
    def __init__(self):
        self.lock = threading.Lock()


def post(ledger, audit):
    with ledger.lock:
        with audit.lock:
            pass


def review(ledger, audit):
    with audit.lock:
        with ledger.lock:
            pass


def start(target, *arguments, name):
    thread = threading.Thread(target=target, args=arguments, name=name)
    thread.start()
    return thread


def wait_behind(lock, seconds):
    """Returns once this thread has had the lock, which another kept for that long."""
    taken = threading.Event()

    def keep():
        with lock:
            taken.set()
            time.sleep(seconds)  # KEEPS

    keeper = start(keep, name="keeper")
    taken.wait()
    with lock:
        pass
    keeper.join()


def deadlock(name):
    """Gives two threads that are no daemons, and never end."""
    first = threading.Lock()
    second = threading.Lock()
    ready = threading.Barrier(3)

    def forth():
        with first:
            ready.wait()
            with second:
                pass

    def back():
        with second:
            ready.wait()
            with first:
                pass

    threads = start(forth, name=f"{name}-a"), start(back, name=f"{name}-b")
    ready.wait()
    return threads
