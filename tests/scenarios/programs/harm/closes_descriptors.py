"""A daemon gets rid of every descriptor that it did not open, then opens files of its own.

LTTng-UST alone would go on using its old numbers, and so write into those files.
"""

import contextlib
import ctypes
import os
import sys
import tempfile
import threading
import time

libc = ctypes.CDLL(None)
highest = max(64, *map(int, os.listdir("/proc/self/fd")))
foreign = {*range(3, 64), *map(int, os.listdir("/proc/self/fd"))} - {0, 1, 2}


def close():
    for descriptor in foreign:
        with contextlib.suppress(OSError):
            os.close(descriptor)


def closerange():
    os.closerange(3, highest + 1)


def close_range():
    assert libc.close_range(3, -1, 0) == 0


def closefrom():
    libc.closefrom(3)


def dup2():
    file = tempfile.TemporaryFile()
    for descriptor in foreign - {file.fileno()}:
        os.dup2(file.fileno(), descriptor)
        files[descriptor] = file


def churn():
    end = time.monotonic() + 0.5
    while time.monotonic() < end:
        time.sleep(0.00005)


files = {}
globals()[sys.argv[1]]()
files.update((file.fileno(), file) for file in [tempfile.TemporaryFile() for _ in range(40)])
threads = [threading.Thread(target=churn, name="late") for _ in range(8)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()

child = os.fork()
for descriptor, file in files.items():
    assert os.path.sameopenfile(descriptor, file.fileno())
    assert os.fstat(descriptor).st_size == 0
if child:
    assert os.waitpid(child, 0)[1] == 0
