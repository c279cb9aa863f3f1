"""Calls applications of several shapes as a server would, and runs jobs and spans.

It needs no package, and names no parameter as the protocols' documents do.
"""

import asyncio
import copy
import inspect
import json
import pickle
import sys
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor

import whoheld

ledger_lock = threading.Lock()
pool = ThreadPoolExecutor(1, "helper")
truth = {}


class Route:
    def __init__(self, pattern):
        self.pattern = pattern


class Body:
    def __iter__(self):
        time.sleep(0.03)
        yield b""

    def close(self):
        pass


def post_entry():
    with ledger_lock:
        pass


def plain(a, b):
    """Of the application."""
    path = a["PATH_INFO"]
    if path.startswith("/orders/"):
        a["shop.route"] = Route("/orders/{id}")
    elif path == "/audit":
        with ledger_lock:
            time.sleep(0.12)  # HOLD
    elif path == "/post":
        pool.submit(post_entry).result()
    elif path == "/fail":
        raise KeyError(path)
    b("200 OK", [])
    return Body() if path == "/body" else [b""]


def streaming(a, b):
    b("200 OK", [])
    yield b""
    time.sleep(0.03)


class Middleware:
    def __call__(self, a, b):
        return (lambda: plain(a, b))()


def serve(application, path):
    start = time.monotonic_ns()
    body = application({"REQUEST_METHOD": "GET", "PATH_INFO": path}, lambda status, headers: None)
    list(body)
    getattr(body, "close", list)()
    return time.monotonic_ns() - start


async def charge(lock):
    async with lock:
        pass


async def asynchronous(a, b, c):
    if a["path"] == "/refund":
        async with a["lock"]:
            await asyncio.sleep(0.12)  # AWAIT
    else:
        await asyncio.create_task(charge(a["lock"]))
    await c({"type": "http.response.start", "status": 200})
    await c({"type": "http.response.body"})
    await asyncio.sleep(0.05)  # the client has its answer by now


async def serve_tasks():
    lock = asyncio.Lock()

    async def one(path):
        async def send(message):
            truth[f"PUT {path}"] = time.monotonic_ns() - start

        start = time.monotonic_ns()
        await asynchronous({"type": "http", "method": "PUT", "path": path, "lock": lock}, len, send)

    await asyncio.gather(one("/refund"), one("/charge"))


def resize():
    time.sleep(0.04)


def descend(depth):
    return depth and descend(depth - 1) + 1


middleware = Middleware()
for _ in range(70):  # a probe with no route must not end the search for routes
    serve(plain, "/")
for number in range(300):
    serve(plain if number % 2 else middleware, f"/orders/{number}")
serve(plain, "/files/9f86d081/x")
serve(plain, "/reset/hushhush")
for number in range(40):
    serve(plain, f"/people/{chr(97 + number % 20)}a{chr(97 + number // 20)}")
truth["GET /body"] = serve(plain, "/body")
truth["GET /stream"] = serve(streaming, "/stream")
try:
    serve(plain, "/fail")
except KeyError as error:
    truth["frames"] = [frame.name for frame in traceback.extract_tb(error.__traceback__)]

audit = threading.Thread(target=serve, args=(plain, "/audit"))
audit.start()
while not ledger_lock.locked():
    time.sleep(0.001)
truth["GET /post"] = serve(plain, "/post")
audit.join()

asyncio.run(serve_tasks())

with ThreadPoolExecutor(1) as resizers:
    for _ in range(3):
        resizers.submit(resize)
with whoheld.span("nightly"):
    time.sleep(0.02)

assert inspect.isfunction(plain) and plain.__doc__ == "Of the application."
assert pickle.loads(pickle.dumps(plain)) is plain is copy.deepcopy(plain)
if sys.version_info >= (3, 11):  # where calls of Python need no C stack
    sys.setrecursionlimit(200_000)
    assert descend(100_000) == 100_000
print(json.dumps(truth))
