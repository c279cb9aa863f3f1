"""Uses all of the whoheld module, and prints what it saw."""

import asyncio
import json
import queue
import sys
import threading
import time

path = list(sys.path)
seen = {"early": [name for name in sys.modules if "whoheld" in name]}

import whoheld  # noqa: E402

seen["path_is_same"] = sys.path == path
lock = threading.Lock()


def hoard(ready):
    with lock:
        ready.set()
        time.sleep(0.2)


@whoheld.span("request")
def request():
    start = time.perf_counter_ns()
    with whoheld.span("caisse \x1b[31mé"), lock:
        seen["request"] = time.perf_counter_ns() - start
    try:
        queue.Queue().get(timeout=0.05)
    except queue.Empty:
        return "empty"


@whoheld.span("task")
async def task():
    await asyncio.sleep(0.05)


async def tasks():
    await asyncio.gather(task(), task(), task())


@whoheld.span("stream")
def stream():
    yield 1
    time.sleep(0.02)


def inside():
    pass


def outside():
    pass


@whoheld.profile()
def profiled():
    inside()


def nap(seconds):
    start = time.perf_counter_ns()
    time.sleep(seconds)
    return time.perf_counter_ns() - start


ready = threading.Event()
threading.Thread(target=hoard, args=(ready,), name="hoarder").start()
ready.wait()
assert request() == "empty"
assert asyncio.iscoroutine(main := tasks())
asyncio.run(main)
assert list(stream()) == [1]
try:
    with whoheld.span("fails"):
        raise KeyError
except KeyError:
    seen["raised"] = True

outside()
with whoheld.profile():
    profiled()
    worker = threading.Thread(target=lambda: [inside() for _ in range(5)], name="worker")
    worker.start()
    worker.join()
    inside()
outside()
time.sleep(0.3)
profiled()
outside()

nap(0.001)
with whoheld.timed(nap, outside) as results:
    seen["naps"] = [nap(0.01), nap(0.03), nap(0.02)]
nap(0.001)
with whoheld.timed(nap) as again:
    nap(0.001)
seen["timing"] = results[nap]._replace(time_ns=dict(results[nap].time_ns))._asdict()
seen["calls"] = [results[outside].calls, again[nap].calls]

whoheld.span("never ends").__enter__()
print(json.dumps(seen))
