"""Typical: an asyncio echo server on loopback, and eight clients on the same loop."""

import asyncio

from harness import scaled, timed

LINE = b"x" * 99 + b"\n"


async def echo(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    while line := await reader.readline():
        writer.write(line)
        await writer.drain()
    writer.close()


async def client(port: int) -> None:
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    for _ in range(scaled(2000)):
        writer.write(LINE)
        assert await reader.readline() == LINE
    writer.write_eof()
    await reader.read()
    writer.close()


async def clients() -> None:
    await asyncio.gather(*[client(server.sockets[0].getsockname()[1]) for _ in range(8)])


loop = asyncio.new_event_loop()
server = loop.run_until_complete(asyncio.start_server(echo, "127.0.0.1", 0))
timed(lambda: loop.run_until_complete(clients()))
