"""A child process sleeps with a lock that its parent waits for."""

import multiprocessing
import time

context = multiprocessing.get_context("fork")
lock = context.Lock()
held = context.Event()


def keep():
    with lock:
        held.set()
        time.sleep(0.4)


child = context.Process(target=keep)
child.start()
held.wait()
with lock:
    child.join()
