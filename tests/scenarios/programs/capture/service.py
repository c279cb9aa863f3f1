"""Two threads share a lock until the file named by the first argument exists.

The second argument goes into their names; a third adds that many threads at another lock, to make
the trace grow fast.
"""

import os
import sys
import threading
import time

stop_file, label = sys.argv[1:3]
crowd = int(sys.argv[3]) if len(sys.argv) > 3 else 0
ledger_lock = threading.Lock()
crowd_lock = threading.Lock()
done = threading.Event()


def work():
    while not done.is_set():
        with ledger_lock:
            time.sleep(0.002)
        time.sleep(0.001)


def jostle():
    while not done.is_set():
        with crowd_lock:
            time.sleep(0.001)
        time.sleep(0.001)


threads = [threading.Thread(target=work, name=f"{label}-{letter}") for letter in "ab"]
threads += [threading.Thread(target=jostle, name=f"crowd-{i}") for i in range(crowd)]
for thread in threads:
    thread.start()
print("ready", os.getpid(), flush=True)
while not os.path.exists(stop_file):
    time.sleep(0.01)
done.set()
for thread in threads:
    thread.join()
print("finished", flush=True)
