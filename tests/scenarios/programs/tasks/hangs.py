"""A loop in which nothing more can happen, until the program is interrupted."""

import asyncio
import os
import signal
import subprocess
import sys


async def never_set():
    ready = asyncio.Event()

    async def consumer():
        await ready.wait()  # STUCK

    await asyncio.gather(consumer(), return_exceptions=True)


async def lost_task_done():
    jobs = asyncio.Queue()

    async def consumer():
        while True:
            if await jobs.get():  # STUCK
                jobs.task_done()

    working = asyncio.create_task(consumer())
    jobs.put_nowait(1)
    jobs.put_nowait(0)
    await jobs.join()
    working.cancel()


async def nested_slots():
    slots = asyncio.Semaphore(2)

    async def consumer():
        async with slots:
            await asyncio.sleep(0.01)
            async with slots:  # STUCK
                pass

    await asyncio.gather(consumer(), consumer())


async def only_a_signal():
    """This is how a service idles."""
    await asyncio.Event().wait()


signal.signal(signal.SIGINT, signal.default_int_handler)
subprocess.Popen(["sh", "-c", f"sleep 0.9; kill -INT {os.getpid()}"])
try:
    asyncio.run(globals()[sys.argv[1]]())
except KeyboardInterrupt:
    pass
