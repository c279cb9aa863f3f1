"""Leaves five items in a queue. Then a call keeps the GIL for ever, while a thread waits for it."""

import ctypes
import queue
import threading

backlog = queue.Queue()
for item in range(8):
    backlog.put(item)
for _ in range(3):
    backlog.get()


def spin():
    while True:
        pass


threading.Thread(target=spin, name="kept-out", daemon=True).start()
ctypes.PyDLL(None).system(b"sleep 0.1; echo ready; exec sleep 60")
