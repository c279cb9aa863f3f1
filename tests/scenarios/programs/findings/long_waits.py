"""Programs that wait for a peer or a thread: held up, or only idle. The argument names one."""

import http.server
import queue
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from backend import backend
from stage import FIXED, run

DELAY = 0 if FIXED else 0.21


def ask(connection, delay=DELAY):
    connection.sendall(f"{delay}\n".encode())
    return connection.recv(2)  # VICTIM


def serve(work, requests=4):
    """A thread for each request, from a client that is not traced."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            threading.current_thread().name = "handler"
            work()
            self.send_error(404)

        def log_message(self, *_):
            pass

    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.1,), daemon=True).start()
    client = f"""
import socket, time
for _ in range({requests}):
    time.sleep(0.05)
    with socket.create_connection({server.server_address}) as connection:
        connection.sendall(b"GET / HTTP/1.0\\n\\n")
        connection.makefile().read()
"""
    subprocess.run([sys.executable, "-IS", "-c", client], env={}, check=True)


def jobs(path=""):
    with backend(path) as connect:

        def job():
            with connect() as connection:
                for _ in range(3):
                    ask(connection)

        run(job_a=job, job_b=job)


def unix_socket():
    jobs("backend.sock")


def script_with_timeout():
    with backend() as connect, connect() as connection:
        connection.settimeout(30)
        ask(connection, 4 * DELAY)


def requests():
    with backend() as connect:

        def work():
            with connect() as connection:
                ask(connection)

        serve(work)


def results():
    def render():
        time.sleep(DELAY)  # CULPRIT

    with ThreadPoolExecutor(4, "renderer") as pool:
        serve(lambda: pool.submit(render).result())  # VICTIM


def tasks():
    with backend() as connect, connect() as connection:
        orders = queue.Queue()

        def work():
            while True:
                orders.get()
                ask(connection)

        threading.Thread(target=work, name="worker", daemon=True).start()
        for order in range(4):
            orders.put(order)
            time.sleep(0.25)


# Those below are healthy.


def quick_round_trips():
    with backend() as connect, connect() as connection:
        run(job=lambda: [ask(connection, 0.004) for _ in range(150)])


def subscriber():
    with backend() as connect, connect() as connection:
        connection.sendall(b"0.02 0.3 0.2 0.4\n")
        run(subscriber=lambda: [connection.recv(2) for _ in range(4)])


def long_poll_in_background():
    with backend() as connect, connect() as connection:
        stop = threading.Event()

        def consume():
            while not stop.is_set():
                ask(connection, 0.2)

        consumer = threading.Thread(target=consume)
        consumer.start()
        time.sleep(0.9)
        stop.set()
        consumer.join()


def keep_alive():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        client = socket.create_connection(listener.getsockname())

        def answer():
            with listener.accept()[0] as connection:
                while connection.recv(2):
                    connection.sendall(b"ok")

        def call():
            with client:
                for _ in range(3):
                    client.sendall(b"go")
                    client.recv(2)
                    time.sleep(0.3)

        run(server=answer, client=call)


globals()[sys.argv[1]]()
