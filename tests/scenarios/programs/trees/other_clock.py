"""Waits for a lock, before and after it runs the command that its arguments give, if any."""

import subprocess
import sys
import threading

lock = threading.Lock()


def wait_once():
    lock.acquire()
    threading.Timer(0.15, lock.release).start()
    with lock:
        pass


wait_once()
if sys.argv[1:]:
    subprocess.run(sys.argv[1:], check=True)
    wait_once()
