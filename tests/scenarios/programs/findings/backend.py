"""A server that is not traced. It answers each line after as many seconds as the line says."""

import contextlib
import socket
import subprocess
import sys

SERVER = """
import socketserver, sys, threading, time
class Session(socketserver.StreamRequestHandler):
    def handle(self):
        for line in self.rfile:
            for delay in line.split():
                time.sleep(float(delay))
                self.wfile.write(b"ok")
if sys.argv[1]:
    server = socketserver.ThreadingUnixStreamServer(sys.argv[1], Session)
else:
    server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Session)
server.daemon_threads = True
server.handle_error = lambda *_: None
threading.Thread(target=server.serve_forever, daemon=True).start()
print(server.server_address[1], flush=True)
sys.stdin.read()
"""


@contextlib.contextmanager
def backend(path=""):
    """Gives a function that connects to it. The server ends with this process."""
    command = [sys.executable, "-IS", "-c", SERVER, path]
    with subprocess.Popen(command, env={}, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        port = server.stdout.readline()

        def connect():
            connection = socket.socket(socket.AF_UNIX if path else socket.AF_INET)
            connection.connect(path or ("127.0.0.1", int(port)))
            return connection

        print("peer", path or f"127.0.0.1:{int(port)}", flush=True)
        yield connect
