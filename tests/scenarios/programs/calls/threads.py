"""Known numbers of calls in threads, in a forked child, and in a thread that never ends."""

import _thread
import json
import os
import sys
import threading
import time

lock = threading.Lock()
measured = {}


def step():
    pass


def work(count):
    for _ in range(count):
        step()


def acquire():
    start = time.perf_counter_ns()
    with lock:
        measured["waited"] = time.perf_counter_ns() - start


def stuck():
    threading.Event().wait()


def dive(depth):
    return depth and dive(depth - 1)


if not os.fork():
    work(77)
    os._exit(0)
os.wait()

threading.Thread(target=stuck, name="stuck", daemon=True).start()
threads = [threading.Thread(target=work, args=(n * 10_000,), name=f"w{n}") for n in (1, 2, 3)]
threads.append(threading.Thread(target=acquire, name="waiter"))
with lock:
    for thread in threads:
        thread.start()
    time.sleep(0.3)
for thread in threads:
    thread.join()

done = threading.Event()
_thread.start_new_thread(lambda: (work(5), done.set()), ())
done.wait()

if "deep" in sys.argv:
    sys.setrecursionlimit(50_000)
    dive(40_000)
    work(9)
print(json.dumps(measured))
