"""Threads that hold a lock or the GIL while they are in C. Arguments: work.c's library, cases."""

import ctypes
import os
import re
import sys
import threading
import time
import zlib

work = ctypes.CDLL(sys.argv[1])
lock = threading.Lock()
BUSY_S = 0.5


def contend(name, hold, wait):
    """`hold` has BUSY_S of a CPU, however busy the machine is."""

    def holder():
        while time.thread_time() < BUSY_S:
            hold()

    thread = threading.Thread(target=holder, name=name)
    thread.start()
    while thread.is_alive():
        time.sleep(0.001)
        wait()


def take_lock():
    with lock:
        pass


def compress():
    data = repr([n * n for n in range(100_000)]).encode()

    def hold():
        with lock:
            zlib.compress(data, 9)  # compress

    contend("compress", hold, take_lock)


def match():
    contend("match", lambda: re.search("(a+)+b", "a" * 21), lambda: None)


def table():
    contend("table", lambda: work.rebuild_table(300), work.read_table)


def callback():
    @ctypes.CFUNCTYPE(None)
    def called_back():
        work.grind(300)

    contend("callback", lambda: work.visit(called_back), lambda: time.sleep(0.05))


def brief():
    """Two calls take turns, some far faster than a look."""
    with_gil = ctypes.PyDLL(sys.argv[1])

    def left(rounds):
        with_gil.brief_left(rounds)

    def right(rounds):
        with_gil.brief_right(rounds)

    for rounds in (10_000, 50_000, 200_000, 2_000_000):
        end = time.thread_time() + BUSY_S
        while time.thread_time() < end:
            left(rounds)
            right(rounds)


def doze():
    """No look may cut a system call short."""
    assert work.grind_and_doze(300) == 0


def fork():
    """The child has none of the parent's buffers, and makes its own."""
    work.grind(150)
    if os.fork() == 0:
        work.rebuild_table(400)
        os._exit(0)
    assert os.wait()[1] == 0


for case in sys.argv[2:]:
    globals()[case]()
