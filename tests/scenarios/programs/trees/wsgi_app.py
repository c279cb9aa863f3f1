"""A web application that serves one request at a time."""

import os
import threading
import time

lock = threading.Lock()


def application(environ, start_response):
    with lock:
        time.sleep(0.01)
    start_response("200 OK", [])
    return [str(os.getpid()).encode()]
