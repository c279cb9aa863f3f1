"""Quick requests wait behind slow ones for a library's limiter, which the argument names."""

import asyncio
import sys
import time

FIXED = "fixed" in sys.argv
SLOW, SIZE = 0.25, 8 if FIXED else 2


async def contend(slow, quick):
    hogs = [asyncio.create_task(slow(), name="hog") for _ in range(2)]
    await asyncio.sleep(0.05)
    await asyncio.gather(*hogs, *[asyncio.create_task(quick(), name="victim") for _ in range(2)])


async def anyio():
    import anyio

    limiter = anyio.CapacityLimiter(SIZE)

    def send_mail():
        time.sleep(SLOW)  # CULPRIT

    async def quick():
        await anyio.to_thread.run_sync(int, limiter=limiter)  # VICTIM

    await contend(lambda: anyio.to_thread.run_sync(send_mail, limiter=limiter), quick)


async def aiohttp():
    import aiohttp

    async def answer(reader, writer):
        request = await reader.readuntil(b"\r\n\r\n")
        await asyncio.sleep(SLOW if b"/late" in request else 0)
        writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\nConnection: close\r\n\r\n")
        await asyncio.sleep(SLOW if b"/long" in request else 0)
        writer.write(b"ok")
        writer.close()

    server = await asyncio.start_server(answer, "127.0.0.1", 0)
    url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=SIZE)) as session:

        async def late():
            async with session.get(f"{url}/late") as response:  # CULPRIT
                await response.read()

        async def long():
            async with session.get(f"{url}/long") as response:
                await response.read()  # CULPRIT

        async def quick():
            async with session.get(url) as response:  # VICTIM
                await response.read()

        await contend(long if "long" in sys.argv else late, quick)
    server.close()


asyncio.run(globals()[sys.argv[1]]())
