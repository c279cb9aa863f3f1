"""Runs each library's loop that is named, in a thread of that name.

Each has a ticker, and a callback that sleeps twice. The last line says how long those sleeps took.
"""

import asyncio
import ctypes
import importlib
import itertools
import json
import os
import selectors
import socket
import sys
import threading
import time

TICK, BEFORE, NAP = 0.01, 0.15, 0.15
naps = {}


def block():
    start = time.monotonic_ns()
    time.sleep(NAP)  # CULPRIT
    naps.setdefault(threading.current_thread().name, []).append(time.monotonic_ns() - start)


def is_done():
    return len(naps.get(threading.current_thread().name, ())) == 2


async def tick(sleep):
    while not is_done():
        await sleep(TICK)
    await sleep(BEFORE)


async def blocker(sleep):
    for _ in range(2):
        await sleep(BEFORE)
        block()


def on_asyncio(loop):
    async def main():
        await asyncio.gather(tick(asyncio.sleep), blocker(asyncio.sleep))

    loop.run_until_complete(main())
    loop.close()


def on_timers(call_later, stop):
    def tick():
        if is_done():
            call_later(BEFORE, stop)
        else:
            call_later(TICK, tick)

    def blocker():
        block()
        if not is_done():
            call_later(BEFORE, blocker)

    call_later(TICK, tick)
    call_later(BEFORE, blocker)


def run_asyncio(_):
    on_asyncio(asyncio.new_event_loop())


def run_select(_):
    on_asyncio(asyncio.SelectorEventLoop(selectors.SelectSelector()))


def run_poll(_):
    on_asyncio(asyncio.SelectorEventLoop(selectors.PollSelector()))


def run_uvloop(uvloop):
    on_asyncio(uvloop.new_event_loop())


def run_trio(trio):
    async def main():
        async with trio.open_nursery() as nursery:
            nursery.start_soon(tick, trio.sleep)
            nursery.start_soon(blocker, trio.sleep)

    trio.run(main)


def run_gevent(gevent):
    def tick():
        while not is_done():
            gevent.sleep(TICK)
        gevent.sleep(BEFORE)

    def blocker():
        for _ in range(2):
            gevent.sleep(BEFORE)
            block()

    gevent.joinall([gevent.spawn(tick), gevent.spawn(blocker)])


def run_twisted(reactors):
    reactor = reactors.EPollReactor()
    on_timers(reactor.callLater, reactor.stop)
    reactor.run(installSignalHandlers=False)


def run_tornado(ioloop):
    asyncio.set_event_loop(asyncio.new_event_loop())
    loop = ioloop.IOLoop.current()
    on_timers(loop.call_later, loop.stop)
    loop.start()


def run_glib(glib):
    loop = glib.MainLoop()
    on_timers(lambda delay, call: glib.timeout_add(int(delay * 1000), call), loop.quit)
    loop.run()


def run_tk(tkinter):
    tcl = tkinter.Tcl()
    on_timers(lambda delay, call: tcl.after(int(delay * 1000), call), tcl.quit)
    # Tk always watches its display. With none, Tcl's loop ends unless it is told to go on.
    tcl.mainloop(-1)
    # Only this thread may delete it.
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(tcl))


def run_by_hand(_):
    listener = socket.create_server(("127.0.0.1", 0))
    client = socket.create_connection(listener.getsockname())
    selector = selectors.DefaultSelector()
    selector.register(listener, selectors.EVENT_READ)
    selector.register(listener.accept()[0], selectors.EVENT_READ)
    with client:
        while not is_done():
            selector.select(BEFORE)
            block()
        selector.select(BEFORE)


def run_in_c(_):
    """One of native.c, which $NATIVE is built from."""
    turns = itertools.count(1)

    def blocker():
        turn = next(turns)
        if turn in (15, 30):
            block()
        return turn < 45

    way = threading.current_thread().name.encode()
    run = ctypes.CDLL(os.environ["NATIVE"]).run
    assert run(way, ctypes.CFUNCTYPE(ctypes.c_int)(blocker)) == 0


MODULES = {
    "uvloop": "uvloop",
    "trio": "trio",
    "gevent": "gevent",
    "twisted": "twisted.internet.epollreactor",
    "tornado": "tornado.ioloop",
    "glib": "gi.repository.GLib",
    "tk": "tkinter",
}
threads = [
    threading.Thread(
        target=globals().get(f"run_{name}", run_in_c),
        args=(name in MODULES and importlib.import_module(MODULES[name]),),
        name=name,
    )
    for name in sys.argv[1:]
]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
print(json.dumps(naps))
