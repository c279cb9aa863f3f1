"""HANGS BY DESIGN. Symptom: a multiprocessing child freezes at its first log line.

Diagnosis: MainThread forks while "flusher" holds sink_lock (taken at
emit(), kept during emit()). The child gets a locked copy with no owner and
waits for ever at emit(), called from child_main. The parent waits on the child.
Hard part: the parent's flusher releases ITS copy (same address) after 0.3 s;
that must not be counted as a release in the child.
logging resets Handler.lock after fork, so the lock here is the sink's own.
The child ends itself by SIGALRM after 10 s so that no orphan is left behind.
"""

import logging
import multiprocessing
import signal
import threading
import time

sink_lock = threading.Lock()
inside = threading.Event()


class Sink(logging.Handler):
    def emit(self, record):
        with sink_lock:  # VICTIM
            inside.set()
            time.sleep(0.3)  # CULPRIT


log = logging.Logger("app")
log.addHandler(Sink())


def child_main():
    signal.alarm(10)
    log.error("child started")


flusher = threading.Thread(target=log.error, args=("flush",), name="flusher")
flusher.start()
inside.wait()
child = multiprocessing.get_context("fork").Process(target=child_main, name="child")
child.start()  # FORK
flusher.join()
child.join()
print("child exit code:", child.exitcode)
