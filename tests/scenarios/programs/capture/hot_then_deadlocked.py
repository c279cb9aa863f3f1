"""Two threads deadlock on locks that they have just taken very often. The argument is the kind."""

import ctypes
import os
import sys
import threading
import time

libc = ctypes.CDLL(None)


class Mutex:
    def __init__(self):
        self.memory = ctypes.create_string_buffer(64)

    def __enter__(self):
        libc.pthread_mutex_lock(self.memory)

    def __exit__(self, *_):
        libc.pthread_mutex_unlock(self.memory)


make = {"Lock": threading.Lock, "mutex": Mutex}[sys.argv[1]]
first, second = make(), make()
holding = []


def cross(held, wanted):
    for _ in range(20_000):
        with held:
            pass
    with held:
        holding.append(held)
        while len(holding) < 2:
            time.sleep(0.01)
        with wanted:
            pass


threading.Thread(target=cross, args=(first, second), name="left").start()
threading.Thread(target=cross, args=(second, first), name="right").start()
while len(holding) < 2:
    time.sleep(0.01)
time.sleep(0.1)
print("ready", os.getpid(), flush=True)
