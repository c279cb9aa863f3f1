"""Pipelines in which one stage sets the pace; the argument picks one. "fixed" speeds it up."""

import queue
import sys
import threading
import time

from stage import FIXED


def start(name, job):
    thread = threading.Thread(target=job, name=name, daemon=True)
    thread.start()
    return thread


def starved():
    raw, batches = queue.Queue(32), queue.Queue(32)

    def read():
        for number in range(16):
            time.sleep(0 if FIXED else 0.04)  # CULPRIT
            raw.put(number)

    def decode():
        while True:
            batches.put(raw.get())

    start("reader", read)
    start("decoder", decode)
    for _ in range(16):
        batches.get()  # VICTIM
        time.sleep(0.002)


def backlog():
    events = queue.SimpleQueue()

    def index():
        while events.get():
            time.sleep(0 if FIXED else 0.04)  # CULPRIT

    start("indexer", index)
    time.sleep(0.05)
    for _ in range(100):
        events.put(True)  # VICTIM
        time.sleep(0.01)


def lost_consumer():
    events = queue.Queue()
    start("indexer", events.get)
    for _ in range(100):
        events.put(True)
        time.sleep(0.01)


globals()[sys.argv[1]]()
