"""Makes its first task in a finalizer, when sys.modules is gone."""

import asyncio
import os
import sys


class Loop:
    def get_debug(self):
        return False

    def call_soon(self, *arguments, context):
        pass

    def call_exception_handler(self, context):
        pass


class Client:
    def __init__(self):
        self.cycle = self
        self.make_task, self.write = asyncio.Task, os.write
        self.loop, self.closing = Loop(), self.close()

    async def close(self):
        pass

    def __del__(self):
        try:
            self.make_task(self.closing, loop=self.loop)
        finally:
            self.write(1, b"closed\n")


sys.client = Client()
