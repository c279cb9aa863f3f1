"""On a free-threaded build, one thread waits for a list's own lock, and one for that of imports."""

import _imp
import ctypes
import gc
import threading
import time

gc.disable()  # It would wait for the sorter to stop.
items = [2, 1]
sorting = []
# Unlike time.sleep(), this does not let go of the locks of objects.
sleep = ctypes.PyDLL(None).sleep


def slow_key(_):
    sorting.append(True)
    sleep(600)


threading.Thread(target=lambda: items.sort(key=slow_key), name="sorter").start()
while not sorting:
    time.sleep(0.001)
threading.Thread(target=items.append, args=[3], name="appender").start()
_imp.acquire_lock()
threading.Thread(target=_imp.acquire_lock, name="importer").start()
print("ready", flush=True)
time.sleep(600)
