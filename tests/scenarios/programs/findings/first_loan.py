"""A pool's only connection is borrowed once, so nothing has come back while the others wait."""

import queue
import threading
import time

from stage import losing_time, run

connections = queue.Queue()
connections.put(object())
borrowed = threading.Event()


def export():
    connection = connections.get()
    borrowed.set()
    time.sleep(0.6)  # CULPRIT
    connections.put(connection)


def serve():
    borrowed.wait()
    with losing_time():
        connection = connections.get()  # VICTIM
    connections.put(connection)


run(exporter=export, request_a=serve, request_b=serve)
