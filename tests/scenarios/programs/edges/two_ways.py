"""Three threads take turns at random uses of locks: two_ways.py SEED short|general.

Prints what a plain model makes of the counts and of the last owners.
"""

import collections
import ctypes
import json
import os
import queue
import random
import sys
import threading
import time

STEPS = 600
NAMES = ["a", "b", "c"]
RECURSIVE = 1
libc = ctypes.CDLL(None)
# A short way needs its lock among the thread's 64 recent ones, and these push all others out.
crowd = [threading.Lock() for _ in range(800 if sys.argv[2] == "general" else 0)]


class Mutex:
    def __init__(self, kind):
        self.memory, options = (ctypes.c_long * 8)(), (ctypes.c_long * 2)()
        libc.pthread_mutexattr_init(options)
        libc.pthread_mutexattr_settype(options, kind)
        libc.pthread_mutex_init(self.memory, options)

    def acquire(self, blocking=True, timeout=None):
        if timeout:
            deadline = (ctypes.c_long * 2)(*divmod(time.time_ns() + int(timeout * 1e9), 10**9))
            return libc.pthread_mutex_timedlock(self.memory, deadline) == 0
        return (libc.pthread_mutex_lock if blocking else libc.pthread_mutex_trylock)(
            self.memory
        ) == 0

    def release(self):
        libc.pthread_mutex_unlock(self.memory)


class Model:
    def __init__(self, name, maker, is_reentrant):
        """The lock is made and first used in a file of its name, which its row is known by."""
        scope = dict(globals())
        use = "libc.pthread_mutex_lock(it.memory)" if "Mutex" in maker else "it.acquire()"
        exec(compile(f"it = {maker}; {use}; it.release()", name, "exec"), scope)
        self.lock, self.name, self.is_reentrant = scope["it"], name, is_reentrant
        self.owner, self.depth = None, 0
        self.counts = {thread: collections.Counter() for thread in NAMES}

    def acquire(self, thread):
        reenters = self.is_reentrant and self.owner == thread
        succeeds = reenters or not self.owner
        assert self.lock.acquire(succeeds and chance.random() < 0.7) == succeeds
        self.counts[thread][
            "reentries" if reenters else "acquisitions" if succeeds else "failed_tries"
        ] += 1
        if succeeds:
            self.owner, self.depth = thread, self.depth + 1

    def release(self, thread):
        if not self.owner or (self.is_reentrant and self.owner != thread):
            return
        self.lock.release()
        self.counts[self.owner]["foreign_releases"] += self.owner != thread
        self.depth -= 1
        self.owner = self.owner if self.depth else None


def step(thread):
    for lock in crowd:
        with lock:
            pass
    if chance.random() < 0.2:
        puts = jobs.empty() or chance.random() < 0.5
        jobs.put(None) if puts else jobs.get()
        items["puts" if puts else "gets"] += 1
    else:
        model = chance.choice(models)
        (model.acquire if chance.random() < 0.45 else model.release)(thread)


def serve(thread):
    """Pipes pass the turn, since they are no lock."""
    while os.read(turns[thread][0], 1):
        for _ in range(10):
            step(thread)
        os.write(done[1], b".")


chance = random.Random(int(sys.argv[1]))
models = [
    Model("<Lock>", "threading.Lock()", False),
    Model("<RLock>", "threading.RLock()", True),
    Model("<mutex>", "Mutex(0)", False),
    Model("<recursive mutex>", "Mutex(RECURSIVE)", True),
]
jobs, items = queue.Queue(), collections.Counter()
turns, done = {thread: os.pipe() for thread in NAMES}, os.pipe()
for name in NAMES:
    threading.Thread(target=serve, args=(name,), name=name, daemon=True).start()
for _ in range(STEPS // 10):
    os.write(turns[chance.choice(NAMES)][1], b".")
    os.read(done[0], 1)
for model in models:
    if model.owner:
        assert not model.lock.acquire(timeout=0.02)

locks = {model.name: {"owner": model.owner, "counts": model.counts} for model in models}
print(json.dumps({"locks": locks, "items": items}))
