"""Asks for the paths in its arguments, each while the last is under way. Prints what each took."""

import http.client
import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor


def get(path, delay=0.0):
    time.sleep(delay)
    connection = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1]))
    start = time.monotonic_ns()
    connection.request("GET", path, headers={"Authorization": "Bearer hushhush"})
    response = connection.getresponse()
    response.read()
    took = time.monotonic_ns() - start
    connection.close()
    assert response.status == 200, (path, response.status)
    return took


for number in range(20):
    get(f"/items/{number}?password=hushhush")
get("/users/hushhush")
with ThreadPoolExecutor() as pool:
    times = pool.map(get, sys.argv[2:], (0.05 * index for index in range(len(sys.argv))))
print(json.dumps(dict(zip(sys.argv[2:], times))))
