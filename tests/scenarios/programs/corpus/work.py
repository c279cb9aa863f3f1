"""What every member of the corpus does for a request: a little of all that real handlers do.

$FAULT names a fault to plant, here or in a member's own program.
"""

import hashlib
import json
import os
import re
import signal
import threading
import time

FAULT = os.environ.get("FAULT")

cache = {}
cache_lock = threading.Lock()
audit_lock = threading.Lock()


def answer(number):
    if FAULT in globals():
        globals()[FAULT](number)
    digest = hashlib.sha256(json.dumps(list(range(number, number + 200))).encode()).hexdigest()
    time.sleep(0.002)
    with cache_lock:
        return cache.setdefault(number, digest[:12])


def crunch(number):
    """A piece of a batch."""
    if FAULT == "killed_worker" and number == 5:
        announce_hang()
        os.kill(os.getpid(), signal.SIGKILL)
    return sum(step * step % 7 for step in range(number, number + 50_000))


def announce_hang():
    print("about to hang", flush=True)


def call_under_lock(_):
    with cache_lock:
        time.sleep(0.12)  # LOCKED


def slow_handler(_):
    time.sleep(0.25)  # SLOW


def on_the_loop(number):
    """For a server to call where its event loop runs."""
    if FAULT == "blocked_loop" and number % 2:
        start = time.thread_time()
        while time.thread_time() - start < 0.12:
            hashlib.pbkdf2_hmac("sha256", b"", b"", 20_000)  # ON_LOOP


def backtracking(number):
    if number % 4 == 1:
        re.match("(a+)+b", "a" * 22)  # REGEX


def opposite_orders(number, both=threading.Barrier(2)):  # noqa: B008
    first, second = (cache_lock, audit_lock) if number else (audit_lock, cache_lock)
    with first:
        both.wait()
        announce_hang()
        with second:  # SECOND
            pass
