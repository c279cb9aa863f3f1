"""Starts the server in its arguments, which listens on ./socket, and sends it 40 requests.

Prints how many each worker process answered.
"""

import collections
import json
import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor


def connect():
    while True:
        client = socket.socket(socket.AF_UNIX)
        if client.connect_ex("socket") == 0:
            return client
        client.close()
        assert server.poll() is None
        time.sleep(0.02)


def request(_):
    with connect() as client:
        client.sendall(b"GET / HTTP/1.0\r\n\r\n")
        return int(client.makefile("rb").read().partition(b"\r\n\r\n")[2])


signal.signal(signal.SIGINT, signal.default_int_handler)
environment = {**os.environ, "PYTHONPATH": os.path.dirname(__file__)}
server = subprocess.Popen(sys.argv[1:], env=environment, stdout=sys.stderr)
with ThreadPoolExecutor(8) as clients:
    answered = collections.Counter(clients.map(request, range(40)))
time.sleep(0.5)  # A server may kill its workers, which loses their last moments.
server.send_signal(signal.SIGINT)
server.wait()
print(json.dumps(answered))
