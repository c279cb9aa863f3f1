"""For 3.5 s, two threads share a lock beside a crowd that sleeps, and two are deadlocked.

A child process lives for a while in the middle.
"""

import os
import subprocess
import sys
import threading
import time

shared, first, second = threading.Lock(), threading.Lock(), threading.Lock()
both_hold = threading.Barrier(2)


def share():
    while True:
        with shared:
            time.sleep(0.03)
        time.sleep(0.001)


def cross(held, wanted):
    with held:
        both_hold.wait()
        with wanted:
            pass


def start(name, target, *arguments):
    threading.Thread(target=target, args=arguments, name=name, daemon=True).start()


start("left", cross, first, second)
start("right", cross, second, first)
for number in range(70):
    start(f"sleeper-{number}", threading.Event().wait)
for number in range(2):
    start(f"sharer-{number}", share)
time.sleep(1)
subprocess.run([sys.executable, "-c", "import time; time.sleep(1)"], check=True)
time.sleep(1.5)
os._exit(0)
