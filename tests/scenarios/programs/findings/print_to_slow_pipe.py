"""The thread "dumper" prints to a pipe that drains slowly, and keeps the file's lock meanwhile."""

import os
import threading
import time

from stage import run

source, sink = os.pipe()
log = os.fdopen(sink, "w")
done = threading.Event()


def drain():
    while os.read(source, 65536):
        time.sleep(0.02)


def dump():
    for _ in range(6):
        print("x" * 400_000, file=log, flush=True)  # CULPRIT
        time.sleep(0.01)
    done.set()


def greet():
    while not done.is_set():
        print("hello", file=log, flush=True)  # VICTIM
        time.sleep(0.003)


threading.Thread(target=drain, name="drainer", daemon=True).start()
run(dumper=dump, greeter=greet)
