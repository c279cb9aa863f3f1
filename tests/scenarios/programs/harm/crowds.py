"""Keeps the tracer busy in one way: crowds.py SHAPE THREADS SECONDS. Prints what it did."""

import json
import os
import random
import signal
import sys
import threading
import time

shape, count, seconds = sys.argv[1], int(sys.argv[2]), float(sys.argv[3])
threading.stack_size(256 * 1024)
lock = threading.Lock()
go = threading.Event()
done = threading.Event()
turns = [0] * count


def one_lock(number):
    go.wait()
    while not done.is_set():
        with lock:
            turns[number] += 1
            time.sleep(0)


def idle(number):
    done.wait()


def polling(number):
    while not done.wait(0.5):
        with lock:
            turns[number] += 1


sites = []


def many_locks(number):
    go.wait()
    while not done.is_set():
        with random.choice(sites):
            turns[number] += 1
            time.sleep(0)


def many_stacks(number):
    def descend(path):
        if path == 1:
            with lock:
                turns[number] += 1
                time.sleep(0)
        elif path % 2:
            descend(path // 2)
        else:
            descend(path >> 1)

    go.wait()
    while not done.is_set():
        descend(random.randrange(2**12, 2**13))


def churn(number):
    def visit():
        with lock:
            turns[number] += 1

    while not done.is_set():
        thread = threading.Thread(target=visit)
        thread.start()
        thread.join()


def killed(number):
    idle(number)


def deadlocked(number):
    def take(first, second):
        with first:
            both.wait()
            second.acquire()

    if number < 2:
        take(*(pair if number else reversed(pair)))
    done.wait()


pair = threading.Lock(), threading.RLock()
both = threading.Barrier(2)
if shape == "many_locks":
    exec("sites.append(threading.Lock())\n" * 2000)
threads = [
    threading.Thread(target=globals()[shape], args=(number,), name=f"many-{number}")
    for number in range(count)
]
for thread in threads:
    thread.start()
go.set()
print("ready", flush=True)
time.sleep(seconds)
if shape == "killed":
    os.kill(os.getpid(), signal.SIGKILL)
done.set()
for thread in threads:
    thread.join()
print(json.dumps({"turns": turns}))
