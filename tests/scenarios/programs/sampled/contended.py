"""A slow holder, a hog of the GIL, a blocked loop and a full pool, until a file appears."""

import asyncio
import concurrent.futures
import os
import subprocess
import sys
import threading
import time

STOP_FILE = sys.argv[1]
cache_lock = threading.Lock()
pool = concurrent.futures.ThreadPoolExecutor(1, "pool")


def repeat(step):
    while not os.path.exists(STOP_FILE):
        step()


def refresh():
    with cache_lock:
        time.sleep(0.08)  # HOLDS
    time.sleep(0.01)


def look_up():
    with cache_lock:  # WAITS
        pass
    time.sleep(0.002)


def crunch():
    for _ in range(100_000):
        pass


def nap():
    time.sleep(0.001)


def render():
    time.sleep(0.05)  # WORKS


def order():
    pool.submit(render).result()


async def handle():
    time.sleep(0.15)  # BLOCKS


async def serve():
    async def beat():
        while True:
            await asyncio.sleep(0.01)

    heart = asyncio.create_task(beat())
    while not os.path.exists(STOP_FILE):
        await handle()
        await asyncio.sleep(0.05)
    heart.cancel()


def run(*steps):
    threads = [threading.Thread(target=repeat, args=[step], name=step.__name__) for step in steps]
    for thread in threads:
        thread.start()
    return threads


if sys.argv[2:] == ["child"]:
    threads = run(crunch, nap)
    print("ready", flush=True)
else:
    threads = run(refresh, look_up, order, order, order)
    child = subprocess.Popen([sys.executable, __file__, STOP_FILE, "child"])
    asyncio.run(serve())
    child.wait()
for thread in threads:
    thread.join()
