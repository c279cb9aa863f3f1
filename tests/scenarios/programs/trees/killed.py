"""Kills one busy child outright. Its sibling does its work only after that."""

import json
import os
import signal
import threading
import time

lock = threading.Lock()
from_victim, to_parent = os.pipe()
from_parent, to_sibling = os.pipe()


def busy():
    os.write(to_parent, b"x")
    while True:
        with lock:
            time.sleep(0.001)


def count():
    os.read(from_parent, 1)
    for _ in range(1000):
        with lock:
            pass


def fork(name, target):
    pid = os.fork()
    if pid == 0:
        thread = threading.Thread(target=target, name=name)
        thread.start()
        thread.join()
        os._exit(0)
    return pid


sibling, victim = fork("sibling", count), fork("victim", busy)
os.read(from_victim, 1)
start = time.monotonic_ns()
time.sleep(0.8)
lived_ns = time.monotonic_ns() - start
os.kill(victim, signal.SIGKILL)
os.waitpid(victim, 0)
os.write(to_sibling, b"x")
assert os.waitpid(sibling, 0)[1] == 0
print(json.dumps({"lived_ns": lived_ns, "victim": victim}))
