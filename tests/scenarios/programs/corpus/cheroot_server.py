"""CherryPy's server, which has a pool of threads of its own."""

import signal
import sys

from cheroot.wsgi import Server
from flask_app import application

signal.signal(signal.SIGTERM, lambda *_: sys.exit())
server = Server(("127.0.0.1", 0), application, numthreads=4)
server.prepare()
print(f"127.0.0.1:{server.bind_addr[1]}", flush=True)
try:
    server.serve()
finally:
    server.stop()
