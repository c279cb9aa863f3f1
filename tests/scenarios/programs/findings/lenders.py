"""Two exporters keep all that a home-made lender has while they sleep. The argument picks it.

"fixed" gives back before the sleep. With "leak", threads borrow and end, and a request times out.
"""

import collections
import contextlib
import queue
import sys
import threading
import time

from stage import FIXED, losing_time, run

PATIENCE_S = 0.3 if "leak" in sys.argv else None


class Pool:
    """Makes its connections as they are needed."""

    def __init__(self):
        self.idle, self.made, self.lock = [], 0, threading.Lock()
        self.returned = threading.Condition(self.lock)

    def borrow(self):
        with self.lock:
            while not self.idle and self.made == 2:
                if not self.returned.wait(PATIENCE_S):
                    raise TimeoutError
            self.made += not self.idle
            return self.idle.pop() if self.idle else object()

    def give_back(self, connection):
        with self.lock:
            self.idle.append(connection)
            self.returned.notify()

    @contextlib.contextmanager
    def lend(self):
        connection = self.borrow()
        yield
        self.give_back(connection)


class BoundedPool(Pool):
    """Both ends wait and both notify, as in a copy of queue.Queue."""

    def __init__(self):
        self.items, self.changed = collections.deque("ab"), threading.Condition()

    def size(self):
        return len(self.items)

    def borrow(self):
        with self.changed:
            if not self.changed.wait_for(self.size, PATIENCE_S):
                raise TimeoutError
            self.changed.notify_all()
            return self.items.popleft()

    def give_back(self, connection):
        with self.changed:
            while self.size() == 2:
                self.changed.wait()
            self.items.append(connection)
            self.changed.notify_all()


class StackPool(Pool):
    """None stands for a connection that is yet to be made."""

    def __init__(self):
        self.stack = queue.LifoQueue(2)
        for _ in range(2):
            self.stack.put(None)

    def borrow(self):
        try:
            return self.stack.get(timeout=PATIENCE_S) or object()
        except queue.Empty:
            raise TimeoutError from None

    def give_back(self, connection):
        self.stack.put(connection)


class Limiter:
    """One function both takes and gives."""

    def __init__(self):
        self.running, self.changed = 0, threading.Condition()

    @contextlib.contextmanager
    def lend(self):
        with self.changed:
            while self.running == 2:
                self.changed.wait()
            self.running += 1
        yield
        with self.changed:
            self.running -= 1
            self.changed.notify()


class ReadWriteLock:
    """A reader never waits on the Condition, and a writer keeps its lock."""

    def __init__(self):
        self.readers, self.no_readers = 0, threading.Condition(threading.Lock())

    def start_reading(self):
        self.no_readers.acquire()
        self.readers += 1
        self.no_readers.release()

    def stop_reading(self):
        with self.no_readers:
            self.readers -= 1
            if not self.readers:
                self.no_readers.notify_all()

    def start_writing(self):
        self.no_readers.acquire()
        while self.readers:
            self.no_readers.wait()

    def stop_writing(self):
        self.no_readers.release()

    @contextlib.contextmanager
    def lend(self):
        reads = threading.current_thread().name.startswith("exporter")
        self.start_reading() if reads else self.start_writing()
        yield
        self.stop_reading() if reads else self.stop_writing()


lender = globals()[sys.argv[1]]()
done = threading.Event()


def export():
    for _ in range(4):
        with lender.lend():
            if not FIXED:
                time.sleep(0.12)  # CULPRIT
        time.sleep(0.1 if FIXED else 0.01)
    done.set()


def serve():
    while not done.is_set():
        with losing_time(), lender.lend():
            pass
        time.sleep(0.005)


def forget():
    lender.borrow()  # LEAK


def serve_in_vain():
    time.sleep(0.1)
    with contextlib.suppress(TimeoutError):
        lender.borrow()


if "leak" in sys.argv:
    run(exporter_a=forget, exporter_b=forget, request=serve_in_vain)
else:
    run(exporter_a=export, exporter_b=export, request=serve)
