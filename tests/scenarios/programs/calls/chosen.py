"""Functions for --time. It prints how long each call of `nap` and `contend` took."""

import contextlib
import functools
import hashlib
import json
import threading
import time

lock = threading.Lock()
measured = {"nap": [], "contend": []}


def nap(seconds):
    start = time.perf_counter_ns()
    time.sleep(seconds)
    measured["nap"].append(time.perf_counter_ns() - start)


def contend():
    start = time.perf_counter_ns()
    with lock:
        measured["contend"].append(time.perf_counter_ns() - start)


def hoard(ready):
    with lock:  # hoards
        ready.set()
        time.sleep(0.2)


def crunch(data):
    start = time.thread_time_ns()
    hashlib.sha256(data)
    measured["crunch"] = time.thread_time_ns() - start


def careless(function):
    return lambda *arguments: function(*arguments)


class Cart:
    def total(self):
        pass

    @staticmethod
    def static():
        pass

    @property
    def size(self):
        return 0

    @careless
    def hidden(self):
        pass


class Other:
    def total(self):
        pass


@functools.cache
def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)


def fails():
    raise KeyError


def numbers():
    yield 1
    yield 2


def größe():
    def inner():
        pass

    inner()


for step in range(1, 10):
    nap(step * 0.004)
ready = threading.Event()
threading.Thread(target=hoard, args=(ready,), name="hoarder").start()
ready.wait()
contend()
crunch(bytes(30_000_000))
for _ in range(3):
    Cart().total(), Cart.static(), Cart().size, Cart().hidden(), Other().total(), Other().total()
    with contextlib.suppress(KeyError):
        fails()
fib(10)
list(numbers())
größe()

import shelf  # noqa: E402


class Child(shelf.Base):
    pass


shelf.stock()
Child().inherited()
print(json.dumps(measured))
