"""Worst case: nothing but tasks that are made, yield once and end, a hundred at a time."""

import asyncio

from harness import scaled, timed


async def child() -> None:
    await asyncio.sleep(0)


async def work() -> None:
    for _ in range(scaled(1_000)):
        await asyncio.gather(*[child() for _ in range(100)])


timed(lambda: asyncio.run(work()))
