"""Works before anyone records it, then handles a batch at each SIGUSR1: server.py REQUESTS."""

import itertools
import os
import signal
import sys
import threading
import time

import whoheld


def step():
    pass


def warm_up():
    step()


def handle():
    start = time.monotonic_ns()
    for _ in range(10):
        step()
    time.sleep(0.002)
    return time.monotonic_ns() - start


def serve():
    """Returns the time inside handle(), and the time around it."""
    start, inside = time.monotonic_ns(), 0
    for _ in range(int(sys.argv[1])):
        with whoheld.span("request"):
            inside += handle()
    return inside, time.monotonic_ns() - start


signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
warm_up()
print("batch 0:", *serve())
print("ready", os.getpid(), flush=True)
for batch in itertools.count(1):
    signal.sigwait([signal.SIGUSR1])
    print(f"batch {batch}:", *serve(), flush=True)
    # A trace that has this thread's name has the whole batch.
    threading.Thread(target=int, name=f"after-{batch}").start()
