"""Two threads take two locks in opposite orders, and hang."""

import os
import threading
import time

first, second = threading.Lock(), threading.Lock()
both_hold = threading.Barrier(3)


def cross(held, wanted):
    with held:
        both_hold.wait()
        with wanted:
            pass


threading.Thread(target=cross, args=(first, second), name="left").start()
threading.Thread(target=cross, args=(second, first), name="right").start()
both_hold.wait()
time.sleep(0.1)
print("ready", os.getpid(), flush=True)
