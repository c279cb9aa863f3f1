"""Deadlocks of tasks, among themselves and with threads. Each has a loop and a thread of its own.

They all stand until the program leaves.
"""

import asyncio
import os
import sys
import threading
import time


def start(coroutine, name):
    return asyncio.create_task(coroutine, name=name)


async def opposite_orders():
    accounts, ledger = asyncio.Lock(), asyncio.Lock()

    async def transfer():
        async with accounts:
            await asyncio.sleep(0.01)
            async with ledger:  # WANTS
                pass

    async def audit():
        await ledger.acquire()
        await asyncio.sleep(0.01)
        await accounts.acquire()  # WANTS

    await asyncio.gather(start(transfer(), "transfer"), start(audit(), "audit"))


async def reentry():
    session_lock = asyncio.Lock()

    async def refresh():
        async with session_lock, session_lock:  # WANTS
            pass

    await start(refresh(), "refresh")


async def own_children():
    index_lock = asyncio.Lock()

    async def shard():
        async with index_lock:  # WANTS
            pass

    async def rebuild():
        async with index_lock:
            await asyncio.gather(asyncio.sleep(0), shard(), shard())  # WANTS

    await start(rebuild(), "rebuild")


async def through_a_thread():
    config_lock, loop = asyncio.Lock(), asyncio.get_running_loop()

    async def lookup():
        async with config_lock:  # WANTS
            pass

    def parse():
        threading.current_thread().name = "parser"
        asyncio.run_coroutine_threadsafe(lookup(), loop).result()  # WANTS

    async def reload():
        async with config_lock:
            await asyncio.to_thread(parse)  # WANTS

    await start(reload(), "reload")


async def kept_across_await():
    stats_lock = threading.Lock()

    async def flush():
        with stats_lock:
            await asyncio.sleep(0.05)  # WANTS

    async def count():
        with stats_lock:  # WANTS
            pass

    await asyncio.gather(start(flush(), "flush"), start(count(), "count"))


async def kept_from_a_worker():
    file_lock = threading.Lock()

    def write():
        threading.current_thread().name = "writer"
        with file_lock:  # WANTS
            pass

    async def save():
        with file_lock:
            await asyncio.to_thread(write)  # WANTS

    await start(save(), "save")


async def own_loop():
    async def impatient():
        loop = asyncio.get_running_loop()
        asyncio.run_coroutine_threadsafe(asyncio.sleep(0), loop).result()  # WANTS

    await start(impatient(), "impatient")


async def abandoned():
    leaked_lock = asyncio.Lock()

    async def careless():
        await leaked_lock.acquire()  # WANTS

    async def patient():
        async with leaked_lock:
            pass

    await start(careless(), "careless")
    await start(patient(), "patient")


if "uvloop" in sys.argv:
    import uvloop

    uvloop.install()

for each in (
    opposite_orders,
    reentry,
    own_children,
    through_a_thread,
    kept_across_await,
    kept_from_a_worker,
    own_loop,
    abandoned,
):
    threading.Thread(target=asyncio.run, args=(each(),), name=each.__name__).start()
time.sleep(0.7)
os._exit(0)
