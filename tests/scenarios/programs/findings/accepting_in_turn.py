"""Idle workers take turns to accept. With `reporter`, a thread needs their lock for other work."""

import socket
import sys
import threading
import time

listener = socket.create_server(("127.0.0.1", 0))
lock = threading.Lock()


def serve():
    with lock:
        listener.accept()[0].close()  # CULPRIT


def report():
    with lock:
        pass


for number in range(3):
    threading.Thread(target=serve, name=f"worker-{number}").start()
time.sleep(0.2)
if "reporter" in sys.argv:
    threading.Thread(target=report, name="reporter").start()
for _ in range(3):
    time.sleep(0.2)
    socket.create_connection(listener.getsockname()).close()
