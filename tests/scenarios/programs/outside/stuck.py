"""Gets stuck in every way that can be told from outside, and then prints "stuck".

Each thread and task is named after its situation. A tag marks each line that takes a lock.
"""

import asyncio
import concurrent.futures
import contextlib
import ctypes
import fcntl
import functools
import importlib
import logging
import multiprocessing
import os
import queue
import sys
import threading
import time
from pathlib import Path

password = "hunter2-is-a-value"
never = threading.Event()
libc = ctypes.CDLL(None)
folder = Path(sys.argv[1])


def start(name, target, *arguments):
    thread = threading.Thread(target=target, args=arguments, name=name)
    thread.start()
    return thread


def contend(name, hold, want):
    """`hold` is given a function to call once it has what `want` then waits for."""
    has_it = threading.Event()

    def stay():
        has_it.set()
        never.wait()

    start(f"{name}-holder", hold, stay)
    has_it.wait()
    start(f"{name}-waiter", want)


def want(lock):
    def wait():
        with lock:
            pass

    return wait


# Cycles

first, second = threading.Lock(), threading.Lock()
left, right = threading.Lock(), threading.Lock()
by_with, by_call = threading.Barrier(2), threading.Barrier(2)


def nest(outer, inner):
    with outer:  # TAKES
        by_with.wait()
        with inner:
            pass


def call_twice(outer, inner):
    outer.acquire()  # TAKES
    by_call.wait()
    inner.acquire()


start("with-1", nest, first, second)
start("with-2", nest, second, first)
start("call-1", call_twice, left, right)
start("call-2", call_twice, right, left)

# Ways to hold a lock


class Account:
    __slots__ = ("guard",)

    def __init__(self):
        self.guard = threading.RLock()

    def hold(self, stay):
        for _ in range(1):
            with self.guard, open(os.devnull):  # TAKES
                try:
                    raise ValueError
                except ValueError:
                    with self.guard:
                        stay()

    def want(self):
        self.guard.acquire()


account = Account()
contend("rlock", account.hold, account.want)

tried = threading.Lock()


def try_it(stay):
    if not tried.acquire(timeout=600):  # TAKES
        return
    try:
        stay()
    finally:
        tried.release()


contend("tried", try_it, lambda: tried.acquire(timeout=600))

managed = threading.Lock()


@contextlib.contextmanager
def managing():
    with managed:  # TAKES
        yield


def manage(stay):
    with managing():
        stay()


contend("managed", manage, want(managed))

stacked = threading.Lock()


def stack(stay):
    with contextlib.ExitStack() as exits:  # TAKES
        exits.enter_context(stacked)
        stay()


contend("stacked", stack, functools.partial(stacked.acquire))


class Wrapper:
    def __init__(self):
        self.inner = threading.Lock()

    def __enter__(self):
        self.inner.acquire()

    def __exit__(self, *_):
        self.inner.release()


def hold(lock):
    def holding(stay):
        with lock:  # TAKES
            stay()

    return holding


wrapper = Wrapper()
contend("wrapped", hold(wrapper), want(wrapper))

condition = threading.Condition(threading.Lock())


def wait_for_condition(asleep):
    with condition:
        asleep.set()
        condition.wait()


asleep = threading.Event()
start("condition-sleeper", wait_for_condition, asleep)
asleep.wait()
contend("condition", hold(condition), want(condition))

permits = threading.BoundedSemaphore(1)
contend("semaphore", hold(permits), want(permits))

shared = multiprocessing.get_context("fork").Lock()
contend("shared", hold(shared), want(shared))


class Stalling(logging.Handler):
    def emit(self, record):
        record.msg()


handler = Stalling()
contend(
    "handler",
    lambda stay: handler.handle(logging.makeLogRecord({"msg": stay})),  # TAKES
    lambda: handler.handle(logging.makeLogRecord({})),
)


class Lingering(threading.Condition):
    """As when a finalizer runs just before the release."""

    def __exit__(self, *arguments):
        self.stay()
        return super().__exit__(*arguments)


lingering = Lingering(threading.Lock())


def leave_slowly(stay):
    lingering.stay = stay
    with lingering:
        pass


contend("leaving", leave_slowly, want(lingering))

warm = Wrapper()


def warm_up(stay):
    """The interpreter rewrites code that it has run often."""
    for turn in range(3000):
        warm.inner.acquire()  # TAKES
        if turn == 2999:
            stay()
        warm.inner.release()


contend("warm", warm_up, want(warm.inner))

# Nobody can be told to hold these.

orphan, lent, maybe = threading.Lock(), threading.Lock(), threading.Lock()


def take(lock):
    lock.acquire()


def give_back_inside(stay):
    with lent:
        lent.release()
        take(lent)
        stay()


def take_on_one_branch(stay, wanted=False):
    take(maybe)
    if wanted:
        maybe.acquire()
    stay()


contend("orphan", lambda stay: (take(orphan), stay()), want(orphan))
contend("lent", give_back_inside, want(lent))
contend("maybe", take_on_one_branch, want(maybe))


def await_signal():
    """Another thread is meant to release it, so this is no deadlock."""
    signal = threading.Lock()
    signal.acquire()
    signal.acquire()


start("signalled", await_signal)
start("sleeper", time.sleep, 600)

# Below Python

mutex = ctypes.create_string_buffer(64)
contend(
    "mutex",
    lambda stay: (libc.pthread_mutex_lock(mutex), stay()),
    lambda: libc.pthread_mutex_lock(mutex),
)

rwlock = ctypes.create_string_buffer(64)
contend(
    "rwlock",
    lambda stay: (libc.pthread_rwlock_wrlock(rwlock), stay()),
    lambda: libc.pthread_rwlock_rdlock(rwlock),
)


def lock_file(stay):
    with open(folder / "locked", "w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        stay()


contend("flock", lock_file, lambda: lock_file(None))

(folder / "slow_module.py").write_text("import builtins; builtins.stay()")
sys.path.append(str(folder))


def import_slowly(stay):
    sys.modules["builtins"].stay = stay
    importlib.import_module("slow_module")


contend("import", import_slowly, lambda: importlib.import_module("slow_module"))

unread, unwritten = os.pipe(), os.pipe()
buffered = open(unread[1], "wb")
start("buffered-holder", buffered.write, bytes(1 << 20))
os.read(unread[0], 1)
start("buffered-waiter", buffered.write, b"more")
start("pipe-reader", os.read, unwritten[0], 1)

# Queues and work

empty, full, simple = queue.Queue(), queue.Queue(2), queue.SimpleQueue()
full.put(password)
full.put(password)
start("getter", lambda: empty.get())
start("putter", lambda: full.put(password, timeout=600))
start("queue-joiner", lambda: full.join())
start("simple-getter", lambda: simple.get())
start("joiner", start("joined", never.wait).join)

pool = concurrent.futures.ThreadPoolExecutor(1, "pool")
running, queued = pool.submit(never.wait), pool.submit(print)
start("running-result", lambda: running.result())
start("queued-result", lambda: queued.result())
start("all-results", lambda: concurrent.futures.wait([running, queued]))

# Tasks


async def nest_async(outer, inner):
    async with outer:  # TAKES
        await asyncio.sleep(0)
        await call_async(inner)


async def call_async(lock):
    await lock.acquire()  # TAKES
    await asyncio.sleep(600)


async def await_it(awaitable):
    await awaitable


async def keep_thread_lock():
    with across_await:  # TAKES
        start("across-waiter", want(across_await))
        has_loop.set()
        await asyncio.sleep(600)


async def run_tasks():
    one, other, plain = asyncio.Lock(), asyncio.Lock(), asyncio.Lock()
    jobs, signal = asyncio.Queue(), asyncio.Event()
    tasks = {}

    def begin(name, coroutine):
        tasks[name] = asyncio.create_task(coroutine, name=name)

    begin("task-1", nest_async(one, other))
    begin("task-2", nest_async(other, one))
    begin("task-holder", call_async(plain))
    begin("task-waiter", call_async(plain))
    begin("task-timed", asyncio.wait_for(call_async(plain), 600))
    begin("task-getter", jobs.get())
    begin("task-event", signal.wait())
    begin("task-joiner", await_it(tasks["task-1"]))
    begin("task-gatherer", await_it(asyncio.gather(tasks["task-holder"], tasks["task-2"])))
    begin("task-result", await_it(asyncio.wrap_future(running)))
    begin("task-across", keep_thread_lock())
    begin("task-finished", asyncio.sleep(0))
    await asyncio.sleep(600)


across_await, has_loop = threading.Lock(), threading.Event()
start("loop", asyncio.run, run_tasks())


def turns():
    """Of each other thread, its state and how often it has had a core."""
    folders = [Path(f"/proc/self/task/{thread.native_id}") for thread in threading.enumerate()[1:]]
    return [
        ((task / "stat").read_text().rpartition(")")[2][1], (task / "schedstat").read_text())
        for task in folders
    ]


def settle():
    before = None
    while (now := turns()) != before or any(state != "S" for state, _ in now):
        before = now
        time.sleep(0.02)


# This comes last, since a later thread might get the id of the one that ends, and so its lock.
left_behind, may_end = threading.RLock(), threading.Event()
has_loop.wait()
ending = start("ending", lambda: (left_behind.acquire(), may_end.wait()))
settle()
start("bereft", want(left_behind))
may_end.set()
ending.join()
while Path(f"/proc/self/task/{ending.native_id}").exists():
    time.sleep(0.001)
settle()
print("stuck", flush=True)
never.wait()
