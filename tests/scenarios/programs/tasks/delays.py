"""Tasks that hold others up. Each situation has a loop and a thread of its own, all at once.

The arguments name the situations, or none for most. With `fixed` nobody is held up, with `uvloop`
that is the loop, and with `eager` tasks start at once.
"""

import asyncio
import collections
import concurrent.futures
import sys
import threading
import time

FIXED = "fixed" in sys.argv
SLOW = 0.25


def start(coroutine, name):
    return asyncio.create_task(coroutine, name=name)


async def contend(prefix, hog, victim, hogs=1):
    tasks = [start(hog(), f"{prefix}-hog") for _ in range(hogs)]
    await asyncio.sleep(0.02)
    await asyncio.gather(*tasks, *[start(victim(), f"{prefix}-victim") for _ in range(2)])


async def lock():
    guard = asyncio.Lock()

    async def hog():
        async with guard:  # ACQUIRED
            await asyncio.sleep(0 if FIXED else SLOW)  # CULPRIT

    async def victim():
        async with guard:  # VICTIM
            pass

    await contend("lock", hog, victim)


async def timed_lock():
    """Before 3.12, another task takes the lock for each of these."""
    timed_guard = asyncio.Lock()

    async def hog():
        await asyncio.wait_for(timed_guard.acquire(), 10)
        await asyncio.sleep(0 if FIXED else SLOW)  # CULPRIT
        timed_guard.release()

    async def victim():
        await asyncio.wait_for(timed_guard.acquire(), 10)  # VICTIM
        timed_guard.release()

    await contend("timed_lock", hog, victim)


async def yielding():
    """The holder is never in a future."""
    turn_lock = asyncio.Lock()

    async def hog():
        async with turn_lock:
            end = time.monotonic() + (0 if FIXED else SLOW)
            while time.monotonic() < end:
                await asyncio.sleep(0)  # CULPRIT

    async def victim():
        async with turn_lock:  # VICTIM
            pass

    await contend("yielding", hog, victim)


async def borrow_from(prefix, lender, slow_work):
    async def hog():
        async with lender:
            await slow_work()

    async def victim():
        async with lender:  # VICTIM
            pass

    await contend(prefix, hog, victim, hogs=2)


async def doze():
    await asyncio.sleep(0 if FIXED else SLOW)  # CULPRIT


async def semaphore():
    await borrow_from("semaphore", asyncio.Semaphore(2), doze)


class Limiter:
    def __init__(self, size):
        self.free, self.waiters = size, collections.deque()

    async def __aenter__(self):
        if self.free:
            self.free -= 1
            return
        self.waiters.append(asyncio.get_running_loop().create_future())
        await self.waiters[-1]

    async def __aexit__(self, *_):
        if self.waiters:
            self.waiters.popleft().set_result(None)
        else:
            self.free += 1


async def limiter():
    await borrow_from("limiter", Limiter(2), doze)


class ConditionPool:
    def __init__(self, size):
        self.free, self.changed = size, asyncio.Condition()

    async def __aenter__(self):
        async with self.changed:
            await self.changed.wait_for(lambda: self.free)
            self.free -= 1

    async def __aexit__(self, *_):
        async with self.changed:
            self.free += 1
            self.changed.notify()


async def condition():
    await borrow_from("condition", ConditionPool(2), doze)


async def stock():
    connections = asyncio.Queue()
    for _ in range(2):
        connections.put_nowait(object())

    async def hog():
        connection = await connections.get()
        await doze()
        connections.put_nowait(connection)

    async def victim():
        connection = await connections.get()  # VICTIM
        connections.put_nowait(connection)

    await contend("stock", hog, victim, hogs=2)


async def queue():
    jobs = asyncio.Queue(0 if FIXED else 1)

    async def hog():
        for _ in range(6):
            await jobs.get()
            await asyncio.sleep(0 if FIXED else SLOW / 4)  # CULPRIT

    async def victim():
        for _ in range(3):
            await jobs.put(object())  # VICTIM

    await contend("queue", hog, victim)


def compress():
    time.sleep(0 if FIXED else SLOW)  # ROOT


async def thread():
    """The holder awaits, through another task, a thread's work."""
    archive_lock = asyncio.Lock()

    def archive():
        threading.current_thread().name = "archiver"
        compress()

    async def hog():
        async with archive_lock:
            await asyncio.gather(asyncio.to_thread(archive))  # CULPRIT

    async def victim():
        async with archive_lock:  # VICTIM
            pass

    await contend("thread", hog, victim)


async def callback():
    """The holder awaits an event that a thread has the loop set."""
    upload_lock, uploaded, loop = asyncio.Lock(), asyncio.Event(), asyncio.get_running_loop()

    def upload():
        compress()
        loop.call_soon_threadsafe(uploaded.set)

    async def hog():
        async with upload_lock:
            threading.Thread(target=upload, name="uploader").start()
            await uploaded.wait()  # CULPRIT

    async def victim():
        async with upload_lock:  # VICTIM
            pass

    await contend("callback", hog, victim)


async def coroutine():
    """A thread holds a lock while a task works for it."""
    cache_lock, loop = threading.Lock(), asyncio.get_running_loop()

    async def fetch():
        await asyncio.sleep(0 if FIXED else SLOW)  # ROOT

    def hog():
        with cache_lock:
            asyncio.run_coroutine_threadsafe(fetch(), loop).result()  # CULPRIT

    def victim():
        time.sleep(0.05)
        with cache_lock:  # VICTIM
            pass

    threads = [threading.Thread(target=f, name=f"coroutine-{f.__name__}") for f in (hog, victim)]
    for each in threads:
        each.start()
    while any(each.is_alive() for each in threads):
        await asyncio.sleep(0.02)


async def executor():
    loop = asyncio.get_running_loop()
    with concurrent.futures.ThreadPoolExecutor(8 if FIXED else 1, "executor-hog") as pool:

        def resize():
            time.sleep(SLOW / 2)  # CULPRIT

        async def victim():
            await loop.run_in_executor(pool, resize)  # VICTIM

        await asyncio.gather(*[start(victim(), "executor-victim") for _ in range(4)])


async def run(situation):
    if "eager" in sys.argv:
        asyncio.get_running_loop().set_task_factory(asyncio.eager_task_factory)
    await situation()


if "uvloop" in sys.argv:
    import uvloop

    uvloop.install()

SITUATIONS = [lock, timed_lock, semaphore, limiter, condition, stock, queue]
SITUATIONS += [thread, callback, coroutine]
named = [each for each in [*SITUATIONS, executor, yielding] if each.__name__ in sys.argv]
loops = [
    threading.Thread(target=asyncio.run, args=(run(each),), name=f"{each.__name__}-loop")
    for each in named or SITUATIONS
]
for each in loops:
    each.start()
for each in loops:
    each.join()
