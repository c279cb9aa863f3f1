"""Tasks that were meant to overlap, and whose loop only ever polls in passing."""

import asyncio
import time


async def fetch():
    time.sleep(0.12)  # CULPRIT


async def main():
    await asyncio.gather(fetch(), fetch(), fetch())


asyncio.run(main())
