"""An ASGI application that gives its blocking work to threads."""

import asyncio

import work


async def application(scope, receive, send):
    work.on_the_loop(int(scope["path"][1:]))
    body = await asyncio.to_thread(work.answer, int(scope["path"][1:]))
    await send({"type": "http.response.start", "status": 200})
    await send({"type": "http.response.body", "body": body.encode()})
