"""Symptom: "reader" waits for a lock whose holder does next to nothing.

Diagnosis: "keeper" holds the lock while it waits for a queue, an Event or a future
(the first argument), and the root is "fetcher", which sleeps before it feeds that.
With "relay", the queue is fed by "relay", which is only another victim.
Control: with "unlocked" nobody waits for the lock, and keeper's wait is only listed.
"""

import queue
import sys
import threading
import time
from concurrent.futures import Future

from stage import Thread, tell

ROUNDS = 5
lock = threading.Lock()
fetched, parsed = queue.Queue(), queue.Queue()
events = [threading.Event() for _ in range(ROUNDS)]
futures = [Future() for _ in range(ROUNDS)]
asked = threading.Semaphore(0)
held = threading.Semaphore(0)
give, take = {
    "queue": (fetched.put, lambda n: fetched.get),
    "relay": (fetched.put, lambda n: parsed.get),
    "event": (lambda n: events[n].set(), lambda n: events[n].wait),
    "future": (lambda n: futures[n].set_result(n), lambda n: futures[n].result),
}[sys.argv[1]]


def fetch():
    for n in range(ROUNDS):
        asked.acquire()
        time.sleep(0.12)  # ROOT
        give(n)


def relay():
    for _ in range(ROUNDS):
        item = fetched.get()
        parsed.put(item)  # WAKER


def keep():
    for n in range(ROUNDS):
        with lock:
            held.release()
            asked.release()
            take(n)()  # CULPRIT
        time.sleep(0.01)


def read():
    for _ in range(ROUNDS):
        held.acquire()
        with lock:  # VICTIM
            pass


threads = [Thread(target=fetch, name="fetcher"), Thread(target=keep, name="keeper")]
if sys.argv[1] == "relay":
    threads.append(Thread(target=relay, name="relay"))
if "unlocked" not in sys.argv:
    threads.append(Thread(target=read, name="reader"))
for t in threads:
    t.start()
for t in threads:
    t.join()
tell({})
