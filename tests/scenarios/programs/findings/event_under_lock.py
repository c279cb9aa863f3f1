"""Hangs: "starter" waits for an Event while it holds the lock that the Event's setter needs."""

import threading

from stage import run

config_lock = threading.Lock()
locked, ready = threading.Event(), threading.Event()


def start():
    with config_lock:  # AHOLD
        locked.set()
        ready.wait()  # AWAIT


def prepare():
    locked.wait()
    with config_lock:  # BWAIT
        ready.set()


run(starter=start, preparer=prepare)
