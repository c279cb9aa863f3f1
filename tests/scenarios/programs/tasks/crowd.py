"""So many tasks, so many at a time, each with a name of its own and all behind one semaphore."""

import asyncio
import json
import sys
from pathlib import Path

TASKS, AT_ONCE = map(int, sys.argv[1:3])


def resident_kib():
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])


async def job(slots):
    async with slots:
        await asyncio.sleep(0)


async def main():
    slots, sizes = asyncio.Semaphore(10), []
    for first in range(0, TASKS, AT_ONCE):
        names = [f"job-{number}" for number in range(first, first + AT_ONCE)]
        await asyncio.gather(*[asyncio.create_task(job(slots), name=name) for name in names])
        if first // AT_ONCE == TASKS // AT_ONCE // 2:
            sizes.append(resident_kib())
    print(json.dumps({"halfway_kib": sizes[0], "end_kib": resident_kib()}))


asyncio.run(main())
