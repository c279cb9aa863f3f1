"""Two threads meet in functions of waits.cpp. Arguments: its library, `slow` or `stuck`, functions.

The first runs Python inside. With `stuck` the second keeps the GIL as it waits, so neither goes on.
"""

import ctypes
import json
import sys
import threading
import time

library = ctypes.CDLL(sys.argv[1])
second_library = ctypes.PyDLL(sys.argv[1]) if sys.argv[2] == "stuck" else library
callback = ctypes.CFUNCTYPE(None)
waited_ns = {}


def meet(name):
    rounds = range(3 if name in ("again", "counted") else 1)
    inside, done = threading.Semaphore(0), threading.Semaphore(0)

    @callback
    def work():
        inside.release()
        time.sleep(0.3)  # WORKS

    def first():
        for _ in rounds:
            getattr(library, name)(work)
            done.acquire()

    def second(nothing):
        for _ in rounds:
            inside.acquire()
            began = time.perf_counter_ns()
            getattr(second_library, name)(nothing)  # WAITS
            waited_ns[name] = time.perf_counter_ns() - began
            done.release()

    return [
        threading.Thread(target=first, name=f"{name}-first"),
        threading.Thread(target=second, args=[callback(lambda: None)], name=f"{name}-second"),
    ]


assert library.throwing() == 2
threads = [thread for name in sys.argv[3:] for thread in meet(name)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
print(json.dumps(waited_ns))
