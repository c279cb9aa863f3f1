"""Has a secret wherever one can be: every word that begins with "hush" is one."""

import _thread
import ctypes
import os
import sys
import threading
import time

lock = (threading.Lock(), "hush-site")[0]


def call(_token, seconds):
    time.sleep(seconds)


def holder():
    with lock:
        call("hush-string", 0.2)  # hush-comment


def bystander():
    call(f"{'hush-bystander'}", 0.1234)


def set_title(title):
    """As setproctitle does: the kernel's name for the thread, and the memory of the arguments."""
    ctypes.CDLL(None).prctl(15, title)
    with open("/proc/self/stat", "rb") as stat:
        start, end = map(int, stat.read().rpartition(b")")[2].split()[45:47])
    ctypes.memmove(start, title.ljust(end - start, b"\0"), end - start)


def share_a_file():
    """Two threads wait for the lock of a pipe that is read late."""
    os.mkfifo("hush-path")
    reader = os.open("hush-path", os.O_RDWR)
    with open("hush-path", "wb") as pipe:
        writers = [threading.Thread(target=pipe.write, args=(bytes(1 << 17),)) for _ in range(2)]
        for writer in writers:
            writer.start()
        time.sleep(0.2)
        unread = 2 << 17
        while unread:
            unread -= len(os.read(reader, unread))
        for writer in writers:
            writer.join()
    os.unlink("hush-path")


set_title(b"hush-title")
if "serve" in sys.argv:
    print("ready", flush=True)
    time.sleep(60)
if os.fork() == 0:
    share_a_file()
    time.sleep(0.8)  # So that its parent, which waits for it, takes a survey.
    sys.exit()
_thread.start_new_thread(time.sleep, (0.2,))  # It has no name but the one that it inherits.
threads = [threading.Thread(target=target) for target in (holder, holder, bystander)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
os.wait()
