"""What every member of the corpus does for a request: a little of all that real handlers do."""

import hashlib
import json
import os
import threading
import time

FAULT = os.environ.get("FAULT")

cache = {}
cache_lock = threading.Lock()


def answer(number):
    digest = hashlib.sha256(json.dumps(list(range(number, number + 200))).encode()).hexdigest()
    time.sleep(0.002)
    with cache_lock:
        return cache.setdefault(number, digest[:12])


def crunch(number):
    """A piece of a batch."""
    return sum(step * step % 7 for step in range(number, number + 50_000))
