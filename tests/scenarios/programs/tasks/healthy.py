"""Tasks that wait for one another a great deal, and are only idle."""

import asyncio
import collections


class Board:
    """Readers wait in one method, and their like wake them from another."""

    def __init__(self):
        self.changed = asyncio.Condition()

    async def read(self):
        async with self.changed:
            await self.changed.wait()

    async def post(self):
        async with self.changed:
            self.changed.notify_all()


class Channel:
    def __init__(self):
        self.receivers = collections.deque()

    async def receive(self):
        self.receivers.append(asyncio.get_running_loop().create_future())
        return await self.receivers[-1]

    def send(self, item):
        self.receivers.popleft().set_result(item)


async def long_polls():
    board = Board()

    async def handle(method, delay):
        await asyncio.sleep(delay)
        await method()

    for _ in range(3):
        await asyncio.gather(*[handle(board.read, 0) for _ in range(5)], handle(board.post, 0.15))


async def channels():
    first, second, third = Channel(), Channel(), Channel()

    async def stage(source, sink):
        for _ in range(3):
            item = await source.receive()
            if sink:
                sink.send(item)

    pairs = [(first, second), (second, third), (third, None)]
    stages = asyncio.gather(*[stage(*pair) for pair in pairs])
    for item in range(3):
        await asyncio.sleep(0.15)
        first.send(item)
    await stages


async def idle_workers():
    jobs, stop = asyncio.Queue(10), asyncio.Event()

    async def worker():
        while await jobs.get():
            await asyncio.sleep(0.001)

    async def poller():
        while not stop.is_set():
            try:
                await asyncio.wait_for(stop.wait(), 0.12)
            except asyncio.TimeoutError:
                pass

    workers = asyncio.gather(worker(), worker(), poller())
    for job in (1, 2, 3, 0, 0):
        await asyncio.sleep(0.1)
        await jobs.put(job)
    stop.set()
    await workers


async def handed_lock():
    """One task takes the lock, and another releases it."""
    lock = asyncio.Lock()

    async def finish():
        await asyncio.sleep(0.1)
        lock.release()

    await lock.acquire()
    await finish()
    await asyncio.create_task(lock.acquire())
    await asyncio.create_task(finish())


async def replies():
    async def answer(reply):
        await asyncio.sleep(0.15)
        reply.set_result(None)

    for _ in range(2):
        reply = asyncio.get_running_loop().create_future()
        answering = asyncio.create_task(answer(reply))
        await reply
        await answering


async def main():
    await asyncio.gather(long_polls(), channels(), idle_workers(), handed_lock(), replies())


asyncio.run(main())
