"""Gets into the situation that its argument names, prints "ready", and stays there."""

import asyncio
import concurrent.futures
import ctypes
import fcntl
import multiprocessing
import os
import queue
import subprocess
import sys
import threading
import time
from pathlib import Path


def start(target, name, *arguments):
    thread = threading.Thread(target=target, name=name, args=arguments, daemon=True)
    thread.start()
    return thread


def say_ready_once_still(*pids):
    """From a thread that then ends, so that it does not count as one that can run."""

    def turns():
        own = threading.get_native_id()
        tasks = [task for pid in pids for task in Path(f"/proc/{pid}/task").iterdir()]
        return [
            (
                (task / "schedstat").read_text(),
                (task / "stat").read_text().rpartition(") ")[2][0],
            )
            for task in tasks
            if task.name != str(own) and not (task / "comm").read_text().startswith("whoheld")
        ]

    def watch():
        before = None
        while (now := turns()) != before or any(state != "S" for _, state in now):
            before = now
            time.sleep(0.05)
        print("ready", flush=True)

    pids = (os.getpid(), *pids)
    start(watch, "announcer")


def take_in_turn(first, second, both_have_one):
    password = "hunter2"
    with first:  # TAKES
        both_have_one.wait()
        with second:  # WANTS
            print(password)


accounts_lock, audit_lock, index_lock = threading.Lock(), threading.Lock(), threading.RLock()
jobs = queue.Queue()


def come_late():
    with audit_lock:
        pass


def keep_index():
    with index_lock:
        threading.Event().wait(len("token-in-source") * 1000)


def read_index():
    while index_lock.acquire(blocking=False):
        index_lock.release()
        time.sleep(0.001)
    with index_lock:
        pass


def work():
    jobs.get()


def crowd():
    """A cycle of plain Locks, a long hold of an RLock, and a hundred idle workers."""
    barrier = threading.Barrier(3)
    start(take_in_turn, "deposit", accounts_lock, audit_lock, barrier)
    start(take_in_turn, "audit", audit_lock, accounts_lock, barrier)
    barrier.wait()
    start(come_late, "latecomer")
    start(keep_index, "indexer")
    start(read_index, "searcher")
    for number in range(100):
        start(work, f"worker-{number}")
    say_ready_once_still()
    time.sleep(1000)


def tasks():
    async def transfer(first, second):
        async with first:
            await asyncio.sleep(0)
            async with second:
                pass

    async def main():
        left, right = asyncio.Lock(), asyncio.Lock()
        await asyncio.gather(transfer(left, right), transfer(right, left))

    say_ready_once_still()
    asyncio.run(main())


def processes():
    context = multiprocessing.get_context("fork")
    left, right, barrier = context.Lock(), context.Lock(), context.Barrier(2)
    child = context.Process(target=take_in_turn, args=(right, left, barrier), name="child")
    child.start()
    say_ready_once_still(child.pid)
    take_in_turn(left, right, barrier)


def killed():
    """A worker dies with the lock of its queue, so the next gets nothing."""
    context = multiprocessing.get_context("fork")
    orders, results = context.Queue(), context.Queue()
    first, second = (context.Process(target=orders.get, name=name) for name in ("first", "second"))
    first.start()
    while not orders._rlock._semlock._is_zero():
        time.sleep(0.001)
    first.kill()
    first.join()
    second.start()
    say_ready_once_still(second.pid)
    results.get()


def pipe():
    child = subprocess.Popen(["head", "-c", "1000000", "/dev/zero"], stdout=subprocess.PIPE)
    say_ready_once_still(child.pid)
    child.wait()


def pool():
    executor = concurrent.futures.ThreadPoolExecutor(1, "pool")
    outer = executor.submit(lambda: executor.submit(print).result())
    say_ready_once_still()
    outer.result()


def leak():
    """Nothing is left of the thread that took the lock."""
    start(accounts_lock.acquire, "leaker").join()
    say_ready_once_still()
    with accounts_lock:
        pass


def titled():
    """Its title goes to a native thread, and to a child that has a file's lock and is awaited."""
    libc = ctypes.CDLL(None)
    libc.prctl(15, b"python hush")
    libc.pthread_create(ctypes.byref(ctypes.c_ulong()), None, libc.pause, None)
    taken = multiprocessing.get_context("fork").Event()
    child = os.fork()
    with open("lock", "w") as file:
        if not child:
            fcntl.flock(file, fcntl.LOCK_EX)
            taken.set()
            time.sleep(1000)
        taken.wait()
        start(os.wait, "reaper")
        say_ready_once_still(child)
        fcntl.flock(file, fcntl.LOCK_EX)


def signalled():
    """A worker sleeps on a Lock of its own, is woken a few times, and is then idle."""

    def serve(wake):
        wake.acquire()
        while True:
            wake.acquire()
            time.sleep(0.05)

    wake = threading.Lock()
    start(serve, "sleeper", wake)
    print("ready", flush=True)
    for _ in range(3):
        time.sleep(0.1)
        if wake.locked():
            wake.release()
    time.sleep(1000)


def passing():
    """Starts one brief thread after another."""
    print("ready", flush=True)
    while True:
        brief = threading.Timer(0.05, int)
        brief.start()
        brief.join()


def idle():
    async def consume(items):
        await items.get()

    async def serve():
        consumers = [asyncio.create_task(consume(asyncio.Queue())) for _ in range(3)]
        await asyncio.Event().wait()
        return consumers

    executor = concurrent.futures.ThreadPoolExecutor(2)
    executor.submit(int).result()
    start(work, "worker")
    say_ready_once_still()
    asyncio.run(serve())


def busy():
    """Opposite orders behind a gate never deadlock, though a torn reading would show that."""

    def spin(first, second):
        while True:
            with index_lock, first, second:
                time.sleep(0)
            for lock in (first, second):
                with lock:
                    time.sleep(0.0002)

    for number in range(4):
        start(spin, f"spinner-{number}", *[accounts_lock, audit_lock][:: 1 if number % 2 else -1])
    print("ready", flush=True)
    threading.Event().wait()


globals()[sys.argv[1]]()
