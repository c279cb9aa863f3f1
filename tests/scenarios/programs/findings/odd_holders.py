"""The main thread waits for a lock whose holder is out of the ordinary. The argument names how."""

import ctypes
import mmap
import multiprocessing
import os
import select
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from stage import libc, native_lock

lock = threading.Lock()
held = threading.Event()


def behind(activity):
    def hold():
        with lock:
            held.set()
            activity()  # CULPRIT

    threading.Thread(target=hold, name="holder").start()
    held.wait()
    with lock:
        pass


def ended():
    holder = threading.Thread(target=lock.acquire, name="holder")
    holder.start()
    holder.join()
    lock.acquire(timeout=0.5)


def empty_poll():
    behind(lambda: select.poll().poll(400))


def unlisted_call():
    behind(splice)


def splice():
    """Blocks in vmsplice(), on a pipe that stays empty for a while."""
    reader, writer = os.pipe()
    threading.Timer(0.4, os.write, (writer, b"x")).start()
    buffer = ctypes.create_string_buffer(1)
    libc.vmsplice(reader, (ctypes.c_size_t * 2)(ctypes.addressof(buffer), 1), 1, 0)


def nanosleep(seconds):
    """Unlike time.sleep(), this is relative, so it goes on in restart_syscall() after a stop."""
    libc.usleep(int(seconds * 1e6))


def stop_in(seconds):
    script = f"sleep {seconds}; kill -STOP {os.getpid()}; sleep 0.8; kill -CONT {os.getpid()}"
    return subprocess.Popen(script, shell=True)


def stopped():
    with stop_in(0.1):
        behind(lambda: nanosleep(1.6))


def stopped_executor():
    """A task is queued just before the stop, and begins just after it."""
    with ThreadPoolExecutor(1) as pool:
        pool.submit(held.wait)
        pool.submit(print)
        stop_in(0).wait()
        held.set()


def mostly_asleep():
    """The line that takes longest is not one of those that sleep."""

    def work():
        select.select(os.pipe()[:1], [], [], 0.3)
        time.sleep(0.2)  # SLEEP
        time.sleep(0.2)  # SLEEP
        time.sleep(0.2)  # SLEEP

    behind(work)


def after_setuid():
    os.setuid(65534)
    behind(lambda: nanosleep(0.4))


def make_mutex(memory, setter, value):
    attributes = ctypes.create_string_buffer(8)
    assert libc.pthread_mutexattr_init(attributes) == setter(attributes, value) == 0
    assert libc.pthread_mutex_init(memory, attributes) == 0
    return memory


def other_process():
    """The child inherits the mutex locked, and two of its threads wait for the parent."""
    memory = (ctypes.c_char * 64).from_buffer(mmap.mmap(-1, 64))
    mutex = make_mutex(memory, libc.pthread_mutexattr_setpshared, 1)
    started, starts = os.pipe()

    def take():
        os.write(starts, b"x")
        libc.pthread_mutex_lock(mutex)
        libc.pthread_mutex_unlock(mutex)

    libc.pthread_mutex_lock(mutex)
    if not os.fork():
        threading.Thread(target=take).start()
        take()
        return
    os.read(started, 1)
    time.sleep(0.4)
    libc.pthread_mutex_unlock(mutex)
    os.wait()


def unlocked_by_another():
    mutex = make_mutex(native_lock(), libc.pthread_mutexattr_settype, int(sys.argv[2]))
    libc.pthread_mutex_lock(mutex)
    other = threading.Thread(target=libc.pthread_mutex_unlock, args=(mutex,))
    other.start()
    other.join()


def cancelled():
    ctypes.CDLL(sys.argv[2]).wait_behind_cancelled_thread()


def crowd():
    """Among hundreds of like threads, one holds the lock far longer."""

    def request(seconds):
        with lock:
            time.sleep(seconds)

    for batch in range(100):
        threads = [
            threading.Thread(target=request, args=(0.002 if batch or n else 0.1,)) for n in range(6)
        ]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()


def leaked_loan():
    slots = threading.BoundedSemaphore(1)
    borrower = threading.Thread(target=slots.acquire, name="borrower")
    borrower.start()
    borrower.join()
    slots.acquire(timeout=0.5)


def borrower_elsewhere():
    slots = multiprocessing.get_context("fork").BoundedSemaphore(2)
    started, starts = os.pipe()
    if not os.fork():
        with slots, slots:
            os.write(starts, b"x")
            time.sleep(0.5)
        return
    os.read(started, 1)
    with slots:
        os.wait()


def crowd_of_borrowers():
    slots = threading.BoundedSemaphore(2)

    def request():
        with slots:
            time.sleep(0.002)

    for _ in range(60):
        threads = [threading.Thread(target=request) for _ in range(10)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()


def namesakes():
    def work():
        with lock:
            time.sleep(0.15)

    for _ in range(4):
        threading.Thread(target=work, name="worker").start()


globals()[sys.argv[1]]()
