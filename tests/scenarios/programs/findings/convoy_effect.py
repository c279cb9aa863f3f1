"""Symptom: a 0.2 ms I/O cycle takes 5-16 ms once a CPU thread runs.

Diagnosis: the GIL. "cruncher" holds it for nearly all of the 1 s busy phase in
crunch(). Victim "io" drops it at pump() (and at the send/recv after it) and
waits one switch interval (5 ms) to get it back: ~0.95 s over ~190 waits.
No single hold is long. Wrong answers: slow network; any Python-level lock.
Control: the first 0.2 s runs without the cruncher. No symptom if free-threaded.
"""

import select
import socket
import sys
import time

from stage import Thread, tell

now = time.perf_counter
truth = {"switch_interval_s": sys.getswitchinterval()}
running = True


def crunch():
    x = 0
    while running:  # CULPRIT
        x = (x * 31 + 7) % 1009  # CULPRIT
    truth["cruncher_cpu_s"] = round(time.thread_time(), 3)


def pump(a, b, seconds):
    start, trips = now(), 0
    while now() - start < seconds:
        select.select([b], [], [], 0.0001)  # VICTIM: a short wait for input
        a.send(b"x")  # VICTIM
        b.recv(1)  # VICTIM
        trips += 1
    return {"trips": trips, "ms_per_trip": round(1000 * (now() - start) / trips, 3)}


def io():
    global running
    a, b = socket.socketpair()
    with a, b:
        alone = truth["alone"] = pump(a, b, 0.2)
        cruncher = Thread(target=crunch, name="cruncher")
        cruncher.start()
        busy = truth["busy"] = pump(a, b, 1.0)
    running = False
    cruncher.join()
    truth["io_lost_s"] = round(
        busy["trips"] * (busy["ms_per_trip"] - alone["ms_per_trip"]) / 1000, 3
    )


thread = Thread(target=io, name="io")
thread.start()
thread.join()
tell(truth)
