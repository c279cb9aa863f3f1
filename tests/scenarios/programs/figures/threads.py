"""Threads that are named, renamed, short, or still there at exit."""

import _thread
import threading
import time

from timing import PAUSE, now, own_truth, run, spawn, truth

ODD_NAME = 'работник "七" 🧵, whose name is longer than the OS allows'


def note_id(what):
    truth["ids"][what] = threading.get_native_id()


def renames_itself():
    note_id("by-itself")
    time.sleep(PAUSE / 2)
    threading.current_thread().name = "by-itself"


def renames_another():
    def sleep():
        note_id("by-another")
        time.sleep(PAUSE)

    thread = spawn("first-name", sleep)
    time.sleep(PAUSE / 2)
    thread.name = "by-another"
    thread.join()


def short():
    spawn(ODD_NAME, note_id, ODD_NAME).join()


def low_level():
    _thread.start_new_thread(note_id, ("low-level",))
    while "low-level" not in truth["ids"]:
        time.sleep(0.01)


def lifetime():
    def live():
        own_truth()["born"] = now()
        while time.thread_time() < 0.1:
            pass
        time.sleep(PAUSE / 2)
        own_truth().update(cpu=time.thread_time_ns(), died=now())

    before = now()
    spawn("mortal", live).join()
    own_truth().update(before=before, after=now())


def daemons():
    """Two threads never end: one keeps a lock, and the other waits for it."""
    lock = threading.Lock()

    def keep():
        lock.acquire()
        spawn("daemon-waiter", lock.acquire, daemon=True)
        time.sleep(60)

    spawn("daemon-holder", keep, daemon=True)
    time.sleep(PAUSE)


note_id("MainThread")
run(together=[renames_itself, renames_another, short, low_level], in_turn=[lifetime, daemons])
