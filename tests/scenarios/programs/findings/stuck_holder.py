"""Hangs, with no cycle: "fetcher" reads a silent socket while it holds a lock."""

import socket
import threading

from stage import run

session_lock = threading.Lock()
locked = threading.Event()
silent_peer, connection = socket.socketpair()


def fetch():
    with session_lock:
        locked.set()
        connection.recv(1)  # CULPRIT


def serve():
    locked.wait()
    with session_lock:  # VICTIM
        pass


run(fetcher=fetch, server=serve)
