"""The thread "refresher" keeps cache_lock while it sleeps, reads a socket or computes.

The first argument chooses which. "fixed" does the same work outside the lock.
"""

import contextlib
import hashlib
import socket
import sys
import threading
import time

from stage import FIXED, losing_time, run

cache_lock = threading.Lock()
done = threading.Event()
silent_peer, connection = socket.socketpair()
connection.settimeout(0.06)


def sleep():
    time.sleep(0.06)  # SLEEP


def io():
    with contextlib.suppress(socket.timeout):
        connection.recv(1)  # IO


def compute():
    hashlib.pbkdf2_hmac("sha256", b"key", b"salt", 200_000)  # COMPUTE


def refresh():
    work = globals()[sys.argv[1]]
    for _ in range(10):
        if FIXED:
            work()
        with cache_lock:  # HOLD
            if not FIXED:
                work()
        time.sleep(0.01)
    done.set()


def look_up():
    while not done.is_set():
        with losing_time(), cache_lock:  # VICTIM
            pass
        time.sleep(0.002)


run(refresher=refresh, reader_a=look_up, reader_b=look_up)
