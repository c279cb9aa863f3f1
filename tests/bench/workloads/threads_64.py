"""Typical, but crowded: 64 lasting threads that compute, share a cache, and log to a file."""

import json
import logging
import os
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor

from harness import scaled, timed

THREADS = 64

logging.basicConfig(filename=os.devnull, level=logging.INFO)
cache: dict[int, bytes] = {}
cache_lock = threading.Lock()

pool = ThreadPoolExecutor(THREADS)
all_started = threading.Barrier(THREADS)
list(pool.map(lambda _: all_started.wait(), range(THREADS)))


def handle(request: int) -> int:
    rows = [{"id": request + i, "name": f"item {i}"} for i in range(100)]
    body = zlib.compress(json.dumps(rows).encode())
    with cache_lock:
        cache[request % 500] = body
    logging.info("served %d", request)
    return len(body)


def work() -> None:
    assert all(pool.map(handle, range(scaled(5000))))


timed(work)
