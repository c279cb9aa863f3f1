"""Answers pings for ever, while more and more requests wait for a lock that is never released."""

import threading
import time

users_lock = threading.Lock()


def application(environ, start_response):
    if environ["PATH_INFO"] != "/ping":
        users_lock.acquire()
    start_response("200 OK", [])
    return []


def get(path):
    application({"REQUEST_METHOD": "GET", "PATH_INFO": path}, lambda status, headers: None)


users_lock.acquire()
print("ready", flush=True)
while True:
    threading.Thread(target=get, args=("/users/hushhush",), daemon=True).start()
    get("/ping")
    time.sleep(0.1)
