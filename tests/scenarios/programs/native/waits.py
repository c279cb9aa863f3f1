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
    inside = threading.Event()

    @callback
    def work():
        inside.set()
        time.sleep(0.3)  # WORKS

    def second(nothing):
        inside.wait()
        began = time.perf_counter_ns()
        getattr(second_library, name)(nothing)  # WAITS
        waited_ns[name] = time.perf_counter_ns() - began

    return [
        threading.Thread(target=getattr(library, name), args=[work], name=f"{name}-first"),
        threading.Thread(target=second, args=[callback(lambda: None)], name=f"{name}-second"),
    ]


assert library.throwing() == 2
threads = [thread for name in sys.argv[3:] for thread in meet(name)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
print(json.dumps(waited_ns))
