"""Lets a program measure itself: `truth[thread name][what]`, printed as JSON at the end."""

import collections
import contextlib
import json
import os
import threading
import time

PAUSE = 0.3

now = time.monotonic_ns
truth = collections.defaultdict(dict, ids={})


def own_truth():
    return truth[threading.current_thread().name]


def time_without_a_core():
    descriptor = os.open("/proc/thread-self/schedstat", os.O_RDONLY)
    try:
        return int(os.read(descriptor, 100).split()[1])
    finally:
        os.close(descriptor)


@contextlib.contextmanager
def timed(what):
    """Adds to [least, most], which differ only by how long a busy machine kept us off a core."""
    span = own_truth().setdefault(what, [0, 0])
    before, off_core, start = now(), time_without_a_core(), now()
    yield
    span[0] += now() - start - (time_without_a_core() - off_core)
    span[1] += now() - before


@contextlib.contextmanager
def at_most(what):
    """Goes round a lock's acquire and release, which `timed` inside the hold cannot measure."""
    before = now()
    yield
    own_truth()[what][1] = now() - before


def spawn(name, target, *arguments, **options):
    thread = threading.Thread(target=target, name=name, args=arguments, **options)
    thread.start()
    truth["ids"][name] = thread.native_id
    return thread


def wait_for(call, *arguments):
    with timed("wait"):
        call(*arguments)


@contextlib.contextmanager
def waiter(call, *arguments):
    """Has the thread NAME-waiter time `call`, which the body ends after a pause."""
    thread = spawn(threading.current_thread().name + "-waiter", wait_for, call, *arguments)
    time.sleep(PAUSE)
    yield
    thread.join()


def contend(acquire, release, rival=None):
    """Holds a lock for a pause, while the thread NAME-waiter wants it."""

    def take_and_release():
        wait_for(rival or acquire)
        release()

    with at_most("held"):
        acquire()
        with timed("held"):
            thread = spawn(threading.current_thread().name + "-waiter", take_and_release)
            time.sleep(PAUSE)
        release()
    thread.join()


def fail(arguments):
    threading.__excepthook__(arguments)
    os._exit(1)


def run(*, together=(), in_turn=()):
    """Runs each case in a thread of its name. Cases that mostly sleep can run together."""
    threading.__excepthook__, threading.excepthook = threading.excepthook, fail
    threads = []
    for case in together:
        threads.append(spawn(case.__name__, case))
        time.sleep(0.015)
    for thread in threads:
        thread.join()
    for case in in_turn:
        spawn(case.__name__, case).join()
    print(json.dumps(truth))
