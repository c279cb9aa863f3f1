"""Makes a service of a program that has no server of its own: its main thread takes the orders."""

import signal
import socket
import sys


def serve(handle):
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with socket.create_server(("127.0.0.1", 0)) as listener:
        print(f"127.0.0.1:{listener.getsockname()[1]}", flush=True)
        while True:
            with listener.accept()[0] as client:
                client.sendall(str(handle(int(client.recv(100)))).encode())
