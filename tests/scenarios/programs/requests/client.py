"""Asks for the paths in its arguments, each while the last is under way.

Prints what each took, and how far behind the kernel's tick was as it began.
"""

import http.client
import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor

CLOCK_MONOTONIC_COARSE = 6


def get(path, delay=0.0, status=200):
    time.sleep(delay)
    connection = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1]))
    last_tick, start = time.clock_gettime_ns(CLOCK_MONOTONIC_COARSE), time.monotonic_ns()
    connection.request("GET", path, headers={"Authorization": "Bearer hushhush"})
    response = connection.getresponse()
    response.read()
    took = time.monotonic_ns() - start
    connection.close()
    assert response.status == status, (path, response.status)
    return took, start - last_tick


get("/missing", status=404)  # A framework loads much at its first request.
for number in range(20):
    get(f"/items/{number}?password=hushhush")
get("/users/hushhush")
with ThreadPoolExecutor() as pool:
    times = pool.map(get, sys.argv[2:], (0.05 * index for index in range(len(sys.argv))))
print(json.dumps(dict(zip(sys.argv[2:], times))))
