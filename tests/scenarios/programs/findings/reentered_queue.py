"""A finalizer runs inside Queue.put, and puts into the same queue."""

import queue

from stage import run


class Handle:
    def __del__(self):
        events.put("closed")  # AWAIT


class Latest(queue.Queue):
    def _put(self, item):
        self.queue.clear()
        self.queue.append(item)


events = Latest()


def produce():
    events.put(Handle())
    events.put(None)


run(producer=produce)
