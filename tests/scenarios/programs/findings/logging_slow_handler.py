"""Symptom: threads that only write one short log line stall for tens of ms.

Diagnosis: the handler's RLock (logging.Handler.lock). Thread "reporter" holds it
~1.0 s in total (20 x 50 ms) inside SlowHandler.emit(), called from
report(). Victims "sensor-0..2" each wait ~0.9-1.0 s for it at sense().
Wrong answers: the GIL; the sensors (they acquire it most often but hold it ~0 s).
Control: argument "fixed" removes the handler lock.
"""

import logging
import sys
import threading
import time

from stage import Thread, tell

now = time.perf_counter
held, waited = {}, {}
done = threading.Event()


class SlowHandler(logging.Handler):
    def emit(self, record):
        start = now()
        if record.levelno >= logging.WARNING:
            time.sleep(0.05)  # CULPRIT: stands for a slow sink
        held[record.threadName] = held.get(record.threadName, 0) + now() - start


handler = SlowHandler()
if "fixed" in sys.argv:
    handler.handle = handler.emit
log = logging.Logger("app", logging.INFO)
log.addHandler(handler)


def report():
    for _ in range(20):
        log.warning("summary")  # CALLER
        time.sleep(0.002)
    done.set()


def sense():
    total = 0
    while not done.is_set():
        start = now()
        log.info("reading")  # VICTIM
        total += now() - start
        time.sleep(0.003)
    waited[threading.current_thread().name] = round(total, 3)


threads = [Thread(target=sense, name=f"sensor-{i}") for i in range(3)]
threads.append(Thread(target=report, name="reporter"))
for t in threads:
    t.start()
for t in threads:
    t.join()
tell({"held_s": {k: round(v, 3) for k, v in held.items()}, "in_log_call_s": waited})
