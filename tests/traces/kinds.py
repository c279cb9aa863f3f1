"""What the trace `kinds` is of: one wait for each kind of resource that a GIL build has."""

import ctypes
import hashlib
import multiprocessing
import os
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

libc = ctypes.CDLL(None)


def meet(wait: Callable[[], object], let_go: Callable[[], object]) -> None:
    waiter = threading.Thread(target=wait, name="waiter")
    waiter.start()
    time.sleep(0.04)
    let_go()
    waiter.join()


def contend(take: Callable[[], object], give: Callable[[], object]) -> None:
    take()
    meet(lambda: (take(), give()), give)


def wait_for(condition: threading.Condition) -> None:
    with condition:
        condition.wait()


def notify(condition: threading.Condition) -> None:
    with condition:
        condition.notify()


class Untraced:
    def acquire(self, blocking: bool = True) -> bool:
        return blocking

    def release(self, *_: object) -> None:
        pass

    __enter__, __exit__ = acquire, release


lock, rlock, slots = threading.Lock(), threading.RLock(), threading.Semaphore()
process_lock = multiprocessing.Lock()
contend(lock.acquire, lock.release)
contend(rlock.acquire, rlock.release)
contend(slots.acquire, slots.release)
contend(process_lock.acquire, process_lock.release)

mutex, rwlock, semaphore = (ctypes.create_string_buffer(64) for _ in range(3))
contend(lambda: libc.pthread_mutex_lock(mutex), lambda: libc.pthread_mutex_unlock(mutex))
contend(lambda: libc.pthread_rwlock_wrlock(rwlock), lambda: libc.pthread_rwlock_unlock(rwlock))
meet(lambda: libc.sem_wait(semaphore), lambda: libc.sem_post(semaphore))

inbox: "queue.Queue[int]" = queue.Queue()
simple: "queue.SimpleQueue[int]" = queue.SimpleQueue()
shared: "multiprocessing.Queue[int]" = multiprocessing.Queue(1)
meet(inbox.get, lambda: inbox.put(1))
meet(inbox.join, inbox.task_done)
meet(simple.get, lambda: simple.put(1))
shared.put(1)
meet(lambda: shared.put(2), shared.get)

ready, barrier, changed = threading.Event(), threading.Barrier(2), threading.Condition()
odd = threading.Condition(Untraced())  # type: ignore[arg-type]
meet(ready.wait, ready.set)
meet(barrier.wait, barrier.wait)
meet(lambda: wait_for(changed), lambda: notify(changed))
meet(lambda: wait_for(odd), lambda: notify(odd))

with ThreadPoolExecutor(1, "pool") as pool:
    pool.submit(time.sleep, 0.04).result()

# A hash has one of the interpreter's own locks, and so has a buffered file.
digest, data = hashlib.sha256(), bytes(50_000_000)
with ThreadPoolExecutor(2, "hasher") as pool:
    pool.map(digest.update, [data, data])

reading, writing = os.pipe()
with open(reading, "rb") as pipe:
    reader = threading.Thread(target=pipe.read, args=(1,), name="reader")
    reader.start()
    time.sleep(0.02)
    meet(lambda: pipe.read(1), lambda: os.write(writing, b"ab"))
    reader.join()
