"""An idle server, whose other thread waits for a lock. It runs the Python code that it is given."""

import socket
import sys
import threading

exec(sys.argv[1] if sys.argv[1:] else "")
door = threading.Lock()
listener = socket.create_server(("127.0.0.1", 0))
with door:  # TAKES
    threading.Thread(target=lambda: door.acquire(), name="latecomer").start()
    print("ready", listener.getsockname()[1], flush=True)
    listener.accept()
