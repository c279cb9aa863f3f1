"""An aiohttp server, which logs through a queue to a thread."""

import asyncio
import logging.handlers
import queue
import socket

import work
from aiohttp import web


async def answer(request):
    await asyncio.sleep(0.005)
    work.on_the_loop(int(request.match_info["n"]))
    return web.Response(text=await asyncio.to_thread(work.answer, int(request.match_info["n"])))


records = queue.Queue(100)
logging.basicConfig(level=logging.INFO, handlers=[logging.handlers.QueueHandler(records)])
writer = logging.handlers.QueueListener(records, logging.FileHandler("access.log"))
writer.start()
application = web.Application()
application.router.add_get("/{n}", answer)
listener = socket.create_server(("127.0.0.1", 0))
web.run_app(application, sock=listener)
writer.stop()
