"""A tight loop for each hook. A turn names some, and gets the nanoseconds of one pass of each."""

import ctypes
import functools
import os
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

BURST_NS = 1_000_000

Loop = Callable[[int], object]


@functools.cache
def native_library() -> ctypes.PyDLL:
    return ctypes.PyDLL(os.environ["BENCH_LOOPS"])  # A PyDLL's functions keep the GIL.


def native(name: str, *python_api: str) -> Loop:
    functions = [getattr(ctypes.pythonapi, function) for function in python_api]
    return lambda count: getattr(native_library(), f"loop_{name}")(ctypes.c_long(count), *functions)


def entering(lock: Any) -> Loop:
    def loop(count: int) -> None:
        for _ in range(count):
            with lock:
                pass

    return loop


def acquiring(lock: Any) -> Loop:
    def loop(count: int) -> None:
        for _ in range(count):
            lock.acquire()
            lock.release()

    return loop


def passing_through(items: Any) -> Loop:
    def loop(count: int) -> None:
        for item in range(count):
            items.put(item)
            items.get()

    return loop


def calling(function: Callable[[], object]) -> Loop:
    def loop(count: int) -> None:
        for _ in range(count):
            function()

    return loop


def use_new_lock() -> None:
    with threading.Lock():
        pass


def start_thread() -> None:
    thread = threading.Thread()
    thread.start()
    thread.join()


def writing(count: int) -> None:
    with open(os.devnull, "wb") as file:
        for _ in range(count):
            file.write(b"x")


pool = ThreadPoolExecutor(1)

# The name, what one pass does, and the loop.
LOOPS: dict[str, tuple[str, Loop]] = {
    "mutex": ("pthread lock, unlock", native("mutex")),
    "mutex_nested": ("two, one within the other", native("mutex_nested")),
    "trylock": ("pthread trylock, unlock", native("trylock")),
    "mutex_new": ("init, lock, unlock, destroy", native("mutex_new")),
    "rwlock_read": ("pthread rdlock, unlock", native("rwlock_read")),
    "rwlock_write": ("pthread wrlock, unlock", native("rwlock_write")),
    "cond_signal": ("with no waiter", native("cond_signal")),
    "cond_wait": ("timedwait that is overdue", native("cond_wait")),
    "sem": ("sem_post, sem_wait", native("sem")),
    "gil": ("drop, take", native("gil", "PyEval_SaveThread", "PyEval_RestoreThread")),
    "lock": ("with Lock", entering(threading.Lock())),
    "lock_acquire": ("Lock.acquire, release", acquiring(threading.Lock())),
    "rlock": ("with RLock", entering(threading.RLock())),
    "condition": ("with Condition", entering(threading.Condition())),
    "semaphore": ("with Semaphore", entering(threading.Semaphore())),
    "queue": ("Queue.put, get", passing_through(queue.Queue(256))),
    "simple_queue": ("SimpleQueue.put, get", passing_through(queue.SimpleQueue())),
    "file_write": ("a buffered file's write", writing),
    "lock_new": ("make and free a Lock", calling(lambda: threading.Lock())),
    "lock_new_used": ("make, use and free one", calling(use_new_lock)),
    "future": ("submit, result", calling(lambda: pool.submit(int).result())),
    "thread": ("Thread.start, join", calling(start_thread)),
}

passes = dict.fromkeys(LOOPS, 10)


def burst(name: str) -> float:
    """Sizes the next burst from this one, and tries again if this one was too short to count."""
    while True:
        count, start = passes[name], time.perf_counter_ns()
        LOOPS[name][1](count)
        each = (time.perf_counter_ns() - start) / count
        passes[name] = max(10, int(BURST_NS / each))
        if passes[name] <= 2 * count:
            return each


if __name__ == "__main__":
    from harness import in_threads, take_turns

    # glibc leaves out atomic instructions until a process has a second thread.
    in_threads(loops=lambda: take_turns(lambda names: [burst(name) for name in names]))
