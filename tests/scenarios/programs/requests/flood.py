"""Floods the trace with brief requests and waits. Early on, a few wait long for an export."""

import json
import threading
import time

cache_lock = threading.Lock()
counts = []


def application(environ, start_response):
    with cache_lock:
        time.sleep(0.2 if environ["PATH_INFO"] == "/export" else 0)  # HOLD
    start_response("200 OK", [])
    return []


def get(path):
    application({"REQUEST_METHOD": "GET", "PATH_INFO": path}, lambda status, headers: None)


def browse():
    count = 0
    while time.monotonic() < end:
        get(f"/items/{count}")
        count += 1
    counts.append(count)


end = time.monotonic() + 1.2
threads = [threading.Thread(target=browse) for _ in range(4)]
for thread in threads:
    thread.start()
time.sleep(0.3)
get("/export")
for thread in threads:
    thread.join()
print(json.dumps({"items": sum(counts)}))
