"""Threads that poll and then take their time, none of which blocks an event loop."""

import asyncio
import multiprocessing
import select
import socket
import socketserver
import subprocess
import threading
import time

NAP = 0.15


def connection():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return socket.create_connection(listener.getsockname()), listener.accept()[0]


def work():
    time.sleep(NAP)


def client():
    mine, theirs = connection()
    mine.settimeout(5)
    for _ in range(4):
        threading.Timer(0.03, theirs.send, [b"x"]).start()
        mine.recv(1)
        work()


def selecting_client():
    mine, _theirs = connection()
    for timeout in (0, 0.03, 0, 0.05):
        select.select([mine], [], [], timeout)
        work()


def communicating():
    for _ in range(2):
        command = ["sh", "-c", "echo; sleep 0.05; echo >&2; sleep 0.05"]
        subprocess.run(command, capture_output=True, timeout=5, check=True)
        work()


def checking():
    stop, _other_end = multiprocessing.Pipe()
    for _ in range(4):
        stop.poll()
        work()


def accepting():
    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            work()

    def call():
        for _ in range(3):
            time.sleep(0.05)
            with socket.create_connection(server.server_address) as caller:
                caller.recv(1)
        server.shutdown()

    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=call).start()
        server.serve_forever(0.02)


async def tick(times):
    for _ in range(times):
        await asyncio.sleep(0.01)


def rerunning():
    loop = asyncio.new_event_loop()
    for _ in range(3):
        loop.run_until_complete(tick(5))
        work()


def alternating():
    first, second = asyncio.new_event_loop(), asyncio.new_event_loop()
    for loop in (first, second, first):
        loop.run_until_complete(tick(20))


def starting():
    async def main():
        work()
        await tick(20)
        work()

    asyncio.run(main())


def starting_server():
    async def main():
        await tick(5)
        work()
        await tick(5)
        async with await asyncio.start_server(print, "127.0.0.1", 0):
            await tick(40)

    asyncio.run(main())


def alone():
    async def main():
        for _ in range(3):
            work()
            await asyncio.sleep(0.05)

    asyncio.run(main())


CLIENTS = (client, selecting_client, communicating, checking, accepting)
LOOPS = (rerunning, alternating, starting, starting_server, alone)
threads = [threading.Thread(target=each, name=each.__name__) for each in CLIENTS + LOOPS]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
