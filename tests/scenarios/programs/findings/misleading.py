"""Permits that seem lost, and a client that seems to be a server."""

import contextlib
import socket
import threading
import time
from pathlib import Path

from stage import run

permits = threading.Semaphore(1)


def take_and_end(may_end):
    permits.acquire()
    may_end.wait()


def give_back_for_another(before_its_end):
    may_end = threading.Event()
    taker = threading.Thread(target=take_and_end, args=[may_end], name="taker")
    taker.start()
    time.sleep(0.01)
    if before_its_end:
        permits.release()
    may_end.set()
    taker.join()
    if not before_its_end:
        permits.release()


def borrow():
    for _ in range(15):
        with permits:
            time.sleep(0.03)
        time.sleep(0.001)


def listen():
    ports_for_clients = Path("/proc/sys/net/ipv4/ip_local_port_range").read_text().split()
    for port in range(int(ports_for_clients[0]) - 1, 1024, -1):
        with contextlib.suppress(OSError):
            return socket.create_server(("127.0.0.1", port))
    raise OSError("no port is free")


def greet_one_client():
    with listen() as listener:
        client = socket.create_connection(listener.getsockname())
        connection, _ = listener.accept()
    connection.send(b"hello")
    threading.Timer(1.2, client.shutdown, [socket.SHUT_WR]).start()
    connection.recv(1)


for order in (False, True, False, True):
    give_back_for_another(before_its_end=order)
borrowers = threading.Thread(target=run, kwargs={"first": borrow, "second": borrow})
borrowers.start()
greet_one_client()
borrowers.join()
