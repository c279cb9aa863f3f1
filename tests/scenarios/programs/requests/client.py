"""Has two threads to a server's two, and then a third that must queue. Prints what each took."""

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
    export = pool.submit(get, "/export")
    item = pool.submit(get, "/items/7", 0.05)
    user = pool.submit(get, "/users/bob", 0.1)
print(json.dumps({"export": export.result(), "item": item.result(), "user": user.result()}))
