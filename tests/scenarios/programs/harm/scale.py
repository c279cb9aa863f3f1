"""Makes very many of one thing: scale.py WHAT COUNT. Prints its peak memory."""

import json
import re
import sys
import threading
import time

lock = threading.Lock()


def use_lock():
    with lock:
        pass


def start(target, name):
    thread = threading.Thread(target=target, name=name)
    thread.start()
    return thread


def live_threads(count):
    def live():
        use_lock()
        gate.acquire()
        gate.release()

    gate = threading.Lock()
    gate.acquire()
    threads = [start(live, f"many-{number}") for number in range(count)]
    time.sleep(0.5)
    gate.release()
    for thread in threads:
        thread.join()


def short_threads(count):
    for number in range(count):
        start(use_lock, f"many-{number}").join()


def short_locks(count):
    for _ in range(count):
        with threading.Lock():
            pass


def deep_stacks(count):
    """Waits at every depth, so that each stack is a new one."""

    def descend(depth):
        lock.acquire(timeout=0.0001)
        if depth:
            descend(depth - 1)

    sys.setrecursionlimit(count + 100)
    with lock:
        start(lambda: descend(count - 1), "deep").join()


def code_objects(count):
    """Each function is new, has a name of its own, and is on the stack of a wait."""

    def generate():
        for number in range(count):
            source = f"def f{number}(): lock.acquire(timeout=1e-6)\nf{number}()"
            exec(compile(source, f"<generated {number}>", "exec"), {"lock": lock})

    with lock:
        start(generate, "generator").join()


globals()[sys.argv[1]](int(sys.argv[2]))
with open("/proc/self/status") as status:
    print(json.dumps({"peak_kib": int(re.search(r"VmHWM:\s*(\d+)", status.read())[1])}))
