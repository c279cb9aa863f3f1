"""Each loop is blocked in another way, in a thread that is named for it."""

import asyncio
import hashlib
import socket
import sys
import threading
import time

lock = threading.Lock()
listener = socket.create_server(("127.0.0.1", 0))


def digest():
    start = time.thread_time()
    while time.thread_time() - start < 0.15:
        hashlib.pbkdf2_hmac("sha256", b"", b"", 20_000)  # COMPUTE


async def computing():
    digest()


def answer():
    with listener.accept()[0] as caller:
        time.sleep(0.25)
        caller.send(b"x")


async def reading():
    threading.Thread(target=answer, name="peer").start()
    with socket.create_connection(listener.getsockname(), timeout=5) as peer:
        peer.send(b"?")
        peer.recv(1)  # READ


def keep(has_it):
    with lock:
        has_it.set()
        time.sleep(0.25)  # ROOT


async def waiting():
    has_it = threading.Event()
    threading.Thread(target=keep, args=(has_it,), name="keeper").start()
    has_it.wait()
    with lock:  # WAIT
        pass


async def napping():
    for _ in range(80):
        time.sleep(0.005)  # NAP
        await asyncio.sleep(0)


async def step():
    end = time.thread_time() + 0.0005
    while time.thread_time() < end:
        pass


async def busy():
    await asyncio.gather(*[step() for _ in range(600)])


async def stuck():
    print("stuck", flush=True)
    time.sleep(60)  # STUCK


async def tick():
    while True:
        await asyncio.sleep(0.01)


async def main(conduct):
    ticker = asyncio.create_task(tick())
    await asyncio.sleep(0.1)
    await asyncio.create_task(conduct(), name=conduct.__name__)
    await asyncio.sleep(0.3)
    ticker.cancel()


threads = [
    threading.Thread(target=asyncio.run, args=(main(globals()[name]),), name=name)
    for name in sys.argv[1:]
]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
