"""An application fails before it answers, and its scope holds an object."""

import asyncio
import weakref


class Upload:
    pass


async def failing(scope, receive, send):
    raise KeyError


async def serve():
    async def send(message):
        pass

    upload = Upload()
    scope = {"type": "http", "method": "GET", "path": "/accessToken/hushhush", "upload": upload}
    try:
        await failing(scope, len, send)
    except KeyError:
        return weakref.ref(upload)


async def main():
    upload = await asyncio.create_task(serve())
    print("kept" if upload() else "freed")


asyncio.run(main())
