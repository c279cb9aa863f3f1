"""Tasks that measure themselves, and do what must go just as it does untraced."""

import asyncio
import contextlib
import copy
import gc
import json
import os
import time

truth = {}


async def hold(turnstile, seconds):
    async with turnstile:
        await asyncio.sleep(seconds)


async def measured(lock):
    start = time.monotonic_ns()
    async with lock:
        truth["wait"] = time.monotonic_ns() - start


async def impatient(lock):
    with contextlib.suppress(asyncio.TimeoutError):
        await asyncio.wait_for(lock.acquire(), 0.01)


async def waits():
    turnstile = asyncio.Lock()
    holder = asyncio.create_task(hold(turnstile, 0.2), name="holder")
    await asyncio.sleep(0)
    doomed = asyncio.create_task(hold(turnstile, 0), name="doomed")
    waiter = asyncio.create_task(measured(turnstile))
    await asyncio.gather(*[impatient(turnstile) for _ in range(3)])
    doomed.cancel()
    await asyncio.gather(holder, waiter, doomed, return_exceptions=True)
    for number in range(5):
        await asyncio.create_task(asyncio.sleep(0), name=f"nap-{number}")


class Strict(asyncio.Lock):
    def __setattr__(self, name, value):
        object.__setattr__(self, name, value)


class Finalized(asyncio.Semaphore):
    def __del__(self):
        truth["finalized"] = True


class OwnTask(asyncio.Task):
    pass


class Mailbox:
    async def receive(self, future):
        await future


async def oddities():
    async with Strict() as nothing, Finalized(1):
        assert nothing is None
    lock = asyncio.Lock()
    assert vars(lock)["_locked"] is False
    assert not copy.copy(lock).locked()
    del lock._locked
    assert not hasattr(lock, "_locked")
    assert type(asyncio.Lock) is type
    assert type(asyncio.current_task()) is asyncio.Task is asyncio.tasks._CTask
    assert await OwnTask(asyncio.sleep(0.001, "own")) == "own"

    loop = asyncio.get_running_loop()
    future = loop.create_future()
    by_hand = Mailbox().receive(future)
    assert by_hand.send(None) is future
    by_hand.close()
    await asyncio.sleep(0.001)
    future.set_result(None)

    future = loop.create_future()
    closed = asyncio.create_task(Mailbox().receive(future))
    await asyncio.sleep(0)
    closed.get_coro().close()
    future.set_result(None)
    await asyncio.gather(closed, return_exceptions=True)

    lost = asyncio.create_task(asyncio.Event().wait())
    lost._log_destroy_pending = False
    await asyncio.sleep(0)
    del lost
    gc.collect()

    child = os.fork()
    if not child:
        time.sleep(0.01)
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0


async def main():
    await oddities()
    await waits()


asyncio.run(main())
print(json.dumps(truth))
