"""Two threads take turns on a lock, and run the library that the argument names."""

import sys

if sys.argv[1] == "gevent":
    from gevent import monkey

    monkey.patch_all()

import os
import threading
import time

lock = threading.Lock()
results = []


def gevent():
    import gevent

    return gevent.get_hub().threadpool.apply(sum, [range(1000)])


def numpy():
    import numpy

    square = numpy.ones((200, 200))
    return int((square @ square).sum())


def allocator():
    blocks = [bytearray(size) for size in range(1000, 200_000, 1000)]
    with open("/proc/self/maps") as maps:
        return len(blocks), "libjemalloc" in maps.read()


def work():
    for _ in range(10):
        result = globals()[sys.argv[1]]()
        with lock:
            results.append(result)
            time.sleep(0.005)


threads = [threading.Thread(target=work, name=f"worker-{number}") for number in range(2)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
if os.fork() == 0:
    work()
    os._exit(0)
print(len(results), set(results), os.wait()[1])
