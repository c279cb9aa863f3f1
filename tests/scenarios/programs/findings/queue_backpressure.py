"""Symptom: handing records to a "background" sender makes request threads slow.

Diagnosis: the bounded queue "outbox" is full because "shipper" spends 10 ms per
item at ship() (~1.0 s in all). Victims "request-0/1" each wait 0.5-1.0 s
(~1.5-1.9 s together) in put at handle().
Wrong answer: thread "idle", which has the longest wait in the program (get on an
empty queue) but delays nobody.
Control: argument "fixed" removes the bound.
"""

import queue
import sys
import threading
import time

from stage import Thread, tell

now = time.perf_counter
outbox = queue.Queue(0 if "fixed" in sys.argv else 4)
commands = queue.Queue()
truth = {"put_wait_s": {}, "shipper_busy_s": 0}


def ship():
    while outbox.get() is not None:
        start = now()
        time.sleep(0.01)  # CULPRIT
        truth["shipper_busy_s"] += now() - start


def handle():
    total = 0
    for n in range(50):
        start = now()
        outbox.put(n)  # VICTIM
        total += now() - start
        time.sleep(0.001)
    truth["put_wait_s"][threading.current_thread().name] = round(total, 3)


def idle():
    commands.get()  # DECOY


helpers = [
    Thread(target=idle, name="idle"),
    Thread(target=ship, name="shipper"),
]
requests = [Thread(target=handle, name=f"request-{i}") for i in range(2)]
for t in helpers + requests:
    t.start()
for t in requests:
    t.join()
outbox.put(None)
commands.put(None)
for t in helpers:
    t.join()
truth["shipper_busy_s"] = round(truth["shipper_busy_s"], 3)
tell(truth)
