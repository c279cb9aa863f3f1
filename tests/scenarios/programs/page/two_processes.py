"""A task waits for a task, that for a thread, and that for a lock which another process has."""

import asyncio
import multiprocessing
import time

forking = multiprocessing.get_context("fork")
archive_lock = forking.Lock()


def archive(taken, wanted):
    with archive_lock:
        taken.set()
        wanted.wait()
        time.sleep(0.6)


def read_archive():
    wanted.set()
    with archive_lock:
        pass


async def index(index_lock):
    async with index_lock:
        await asyncio.to_thread(read_archive)


async def search(index_lock):
    async with index_lock:
        pass


async def main():
    index_lock = asyncio.Lock()
    await asyncio.gather(index(index_lock), search(index_lock))


taken, wanted = forking.Event(), forking.Event()
archiver = forking.Process(target=archive, name="archiver", args=(taken, wanted))
archiver.start()
taken.wait()
asyncio.run(main())
archiver.join()
